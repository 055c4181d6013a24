import io
import json
import time
from pathlib import Path

import pytest
from mock_model import Server, completion, plan_for, planning

import skipbo_agents
from skipbo_agents import AgentError
from skipbo_agents.llm import LanguageModel
from skipbo_env import Rules, read_records

pytestmark = pytest.mark.usefixtures("few_pictures")

KEY = "sk-0123456789abcdef"
MINI = Rules.preset("mini")
EVAL = ("greedy", "--preset", "mini", "--games", 4)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with Server() as started:
        yield started
        started.shutdown()


def evaluate(agent, games=2, rules=MINI, **options):
    return skipbo_agents.evaluate({"it": agent, "greedy": "greedy"}, games, 0, rules, **options)


@pytest.mark.parametrize(
    "rules", [Rules(stock_size=12), Rules.preset("mini", 4, partners=True, stock_size=3)]
)
def test_a_model_that_reads_only_the_prompt_plays_planners_games(server, rules):
    result = evaluate(server.agent(), 4, rules, concurrency=4, out="model")
    evaluate("planner", 4, rules, out="planner", records=True)
    games = list(read_records("model/records.jsonl"))
    assert [one.actions for one in games] == [
        one.actions for one in read_records("planner/records.jsonl")
    ]
    calls, notes = len(server.requests), [n for one in games for n in one.notes["moves"].values()]
    assert len(notes) == calls
    assert all("I have a plan" in note["reply"] for note in notes)
    counts = {"calls": calls, "bad_replies": 0, "prompt_tokens": 100 * calls}
    assert result.agents[0].usage == counts | {"reply_tokens": 7 * calls}


def test_options_and_the_users_prompt_reach_the_server(server):
    server.answer = lambda _: completion("no")
    more = (
        "temperature=0.3, extra_body={'top_k': 5}, prompt='Be {bold}. {table}', legal_moves=False"
    )
    evaluate(server.agent(more))
    request = server.requests[0]
    assert (request["model"], request["temperature"], request["top_k"]) == ("mock", 0.3, 5)
    assert request["messages"][0]["content"].startswith("Be {bold}. You are seat")
    assert "Legal" not in request["messages"][0]["content"]
    evaluate(LanguageModel(model="m", base_url=server.url, prompt=lambda view: f"{view.seat}?"))
    assert server.requests[-1]["messages"][0]["content"] == "1?"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs a model and its server's address"),
        ("model='m'", "needs a model and its server's address"),
        (f"model='m', base_url='http://127.0.0.1:1', api_key='{KEY}'", "put the key in"),
        (f"model='m', base_url='http://me:{KEY}@127.0.0.1:1'", "put the key in"),
        ("model='m', base_url='http://127.0.0.1:1', temprature=1", "did you mean 'temperature'"),
        ("model='m', base_url='http://127.0.0.1:1', prompt='Win'", "needs {table}"),
    ],
)
def test_a_mistake_in_the_arguments_is_refused(arguments, message):
    with pytest.raises(AgentError, match=message) as refusal:
        skipbo_agents.load(f"llm({arguments})")
    assert KEY not in str(refusal.value)


def test_a_reply_in_parts_is_read_and_every_report_counts_the_calls(server):
    def in_parts(asked):
        plan = {"type": "text", "text": plan_for(asked["messages"][0]["content"])}
        return completion([plan, {"type": "thinking", "thinking": "MOVES: pass"}])

    server.answer = in_parts
    result = skipbo_agents.tournament({"it": server.agent()}, 2, rules=MINI, out="out")
    assert result.pairings[0].agents[0].usage["bad_replies"] == 0
    assert all("Calls to models" in Path(f"out/report.{end}").read_text() for end in ("md", "html"))


def test_a_bad_reply_gets_its_reason_and_one_more_try(server):
    server.answer = lambda asked: planning(asked) if asked["messages"][1:] else completion("W>B1")
    result = evaluate(server.agent())
    assert "no MOVES: line" in server.requests[1]["messages"][2]["content"]
    assert not result.forfeit_records
    assert str(result).split("Bad replies")[1].split()[4] == "50.0%"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda _: completion(None, reasoning_content="Let me see"), "is empty"),
        (
            lambda asked: completion(
                planning(asked)[1]["choices"][0]["message"]["content"], "length"
            ),
            "cut off",
        ),
        (lambda _: completion("x" * 300_000), "no MOVES: line"),
    ],
)
def test_two_bad_replies_forfeit_and_are_counted(server, answer, reason):
    server.answer = answer
    result = evaluate(server.agent())
    assert result.agents[0].score == 0
    assert result.agents[0].usage["bad_replies"] == len(server.requests) == 4
    assert reason in result.forfeit_records[0].notes["detail"]


def test_the_replay_shows_the_reply_that_forfeited(server, skipbo, monkeypatch):
    server.answer = lambda _: completion("I would rather not")
    evaluate(server.agent(), out="out")
    assert skipbo("replay", "out", "--game", 0, "--out", "game.html").status == 0
    assert "I would rather not" in Path("game.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda: (429, {"error": "slow down"}), "status 429: slow down"),
        (lambda: (503, {}), "status 503"),
        (lambda: None, "dropped the connection"),
        (lambda: time.sleep(1), "no reply within 0.1 s"),
        (lambda: (200, {"error": "overloaded"}), "no chat completion"),
    ],
)
def test_a_servers_failure_is_named_and_is_no_forfeit(server, skipbo, failure, message):
    server.answer = lambda _: failure()
    timeout = 0.1 if "within" in message else 60
    stopped = skipbo("eval", server.agent(f"timeout={timeout}, max_retries=0"), *EVAL)
    assert (stopped.status, stopped.stdout) == (1, "")
    assert message in stopped.stderr


def test_a_servers_failure_costs_no_game(server, skipbo):
    whole = json.loads(skipbo("eval", server.agent(), *EVAL, "--json").stdout)["agents"][0]
    paid, server.requests = server.requests, []
    server.answer = lambda asked: planning(asked) if len(server.requests) < len(paid) else (503, {})
    command = (*EVAL, "--json", "--out", "out", "--concurrency", 2)
    stopped = skipbo("eval", server.agent("timeout=60, max_retries=0"), *command)
    assert stopped.status
    assert "add --resume" in stopped.stderr
    with Server() as moved:
        resumed = json.loads(skipbo("eval", moved.agent(), *command, "--resume").stdout)
        moved.shutdown()
    assert [resumed["agents"][0][key] for key in ("score", "usage")] == [
        whole["score"],
        whole["usage"],
    ]
    calls = sorted(len(game.notes["moves"]) for game in read_records("out/records.jsonl"))
    assert len(moved.requests) <= sum(calls[-2:]) < len(paid)  # two games were in play


def test_the_client_retries_first(server):
    server.answer = lambda asked: planning(asked) if len(server.requests) % 2 else (500, {})
    assert not evaluate(server.agent()).forfeit_records


def test_another_model_resumes_only_before_the_first_game(server, skipbo):
    server.answer = lambda asked: (404, {}) if "top_p" in asked else planning(asked)
    assert skipbo("eval", server.agent("top_p=2"), *EVAL, "--out", "out").status
    assert not skipbo("eval", server.agent(), *EVAL, "--out", "out", "--resume").status
    outcome = skipbo("eval", server.agent("temperature=1"), *EVAL, "--out", "out", "--resume")
    assert "can't resume" in outcome.stderr


def test_the_key_is_sent_and_written_nowhere(server, skipbo, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", f"{KEY}\n")
    agent, said = server.agent("key_variable='OTHER_KEY'"), ""
    for number, answer in enumerate(
        [completion(KEY), (401, {"error": KEY}), (400, {"error": KEY})]
    ):
        server.answer = lambda _, answer=answer: answer
        said += str(skipbo("eval", agent, *EVAL, "--out", number))
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    assert "check OTHER_KEY" in said
    files = [file.read_text("latin-1") for file in Path().rglob("*") if file.is_file()]
    assert KEY not in "".join([said, *files])


def test_it_plays_in_a_tournament_with_luck(server, skipbo):
    outcome = skipbo(
        "tournament", f"mock={server.agent()}", "random", *EVAL, "--luck", "--out", "t"
    )
    assert f"{len(server.requests):,}" in outcome.stdout.split("Bad replies")[1]
    assert "Calls to models" in Path("t/report.html").read_text(encoding="utf-8")


def test_the_tables_record_keeps_its_replies_and_shows_none_in_play(server, skipbo, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    outcome = skipbo("play", server.agent(), "--seat", 1, "--seed", 0, "--save", "game.jsonl")
    (record,) = read_records("game.jsonl")
    assert "I have a plan" in record.notes["moves"]["0"]["reply"]
    assert "I have a plan" not in outcome.stdout + outcome.stderr
