import json
import threading
from dataclasses import replace

import pytest
from arena_bots import Batched, Faulty, first_move, spec

from skipbo_agents import AgentError, ForfeitError, evaluate
from skipbo_env import Rules

RULES = Rules(stock_size=10)


def check_forfeits(result, cause, detail):
    """`Faulty` lost its games in seat 0, and played those in seat 1 as `greedy` would."""
    faulty, other = result.agents
    assert faulty.forfeit_causes == {cause: result.deals}
    assert (faulty.forfeits, other.forfeits, faulty.score_by_seat[0]) == (result.deals, 0, 0)
    unharmed = evaluate(["greedy", "greedy"], result.games, rules=RULES)
    actions = [[row["actions"] for row in one.rows()][1::2] for one in (result, unharmed)]
    assert actions[0] == actions[1]
    (record,) = result.forfeit_records
    assert (record.result.ending, record.result.winners) == ("forfeit", (1,))
    before = replace(record, forfeit=None).replay()
    assert (before.current_player, before.turn) == (0, 2)
    assert detail in record.notes["detail"]
    assert detail in str(result)


@pytest.mark.parametrize(
    ("how", "cause", "detail"),
    [
        ("raise", "error", "RuntimeError: out of ideas (arena_bots.py, line"),
        ("exit", "error", "SystemExit: 4"),
        ("illegal", "illegal", "only a player with an empty hand may pass"),
        ("none", "illegal", "not None"),
        ("float", "illegal", "not 48.0"),
        ("huge", "illegal", "from 0 to 104"),
    ],
)
def test_a_live_agent_that_fails_forfeits_that_game_only(how, cause, detail):
    check_forfeits(evaluate([Faulty(how), "greedy"], 6, rules=RULES), cause, detail)


def test_an_agent_cannot_take_the_run_with_it():
    result = evaluate([spec("Faulty('kill')"), "greedy"], 4, rules=RULES)
    check_forfeits(result, "crash", "exit code 3")


def test_an_endless_move_forfeits():
    result = evaluate([Faulty("loop"), "greedy"], 2, rules=RULES, move_time=1)
    check_forfeits(result, "timeout", "no move within 1 s")


def test_a_failing_reset_forfeits():
    class Broken(Faulty):
        def reset(self):
            pass

    class BrokenBatched(Batched):
        def reset(self):
            pass

    for agent in (Broken("raise"), BrokenBatched()):
        result = evaluate(["greedy", agent], 4)
        assert (result.agents[0].wins, result.agents[1].forfeits, result.actions) == (4, 4, 0)


def test_a_field_loses_when_one_of_its_seats_forfeits():
    result = evaluate(["greedy", lambda view: None], 6, rules=Rules(players=3), match=True)
    assert [(a.wins, a.losses, a.forfeits) for a in result.agents] == [(6, 0, 0), (0, 6, 6)]


def test_the_others_share_the_game_that_a_third_forfeits():
    result = evaluate(["greedy", "blocker", lambda view: None], 6)
    assert [(a.draws, a.score) for a in result.agents] == [(6, 0.5), (6, 0.5), (0, 0)]


@pytest.mark.parametrize(("how", "cause"), [("raise", "error"), ("illegal", "illegal")])
def test_a_batched_agent_forfeits_only_the_games_that_it_fails_in(how, cause):
    def alone(view):
        return None if view.hand.count(0) >= 2 else first_move(view)

    batched, plain = (evaluate([a, "greedy"], 30, rules=RULES) for a in (Batched(how), alone))
    assert 0 < plain.agents[0].forfeits < 30
    assert batched.agents[0].forfeit_causes == {cause: plain.agents[0].forfeits}
    assert [row["actions"] for row in batched.rows()] == [row["actions"] for row in plain.rows()]


def test_a_batched_agent_that_kills_its_process_forfeits_only_those_games():
    raising, killing = (
        evaluate([agent, "greedy"], 4, 5, RULES)
        for agent in (Batched("raise"), spec("Batched('kill')"))
    )
    assert 0 < raising.agents[0].forfeits < 4
    assert killing.agents[0].forfeit_causes == {"crash": raising.agents[0].forfeits}
    assert killing.actions == raising.actions


def test_a_batch_of_the_wrong_shape_forfeits():
    class Misshapen(Batched):
        def act_batch(self, observations, masks):
            return masks

    result = evaluate([Misshapen(), "greedy"], 4)
    assert result.agents[0].forfeits == 4
    assert "one for each game" in str(result)


def test_debug_raises_with_the_traceback_and_a_record_of_the_position():
    with pytest.raises(ForfeitError, match=r"(?s)Traceback.*in misbehave.*out of ideas") as caught:
        evaluate([Faulty("raise"), "greedy"], 1000, debug=True)
    assert json.loads(str(caught.value).splitlines()[-1])["turn"] == 2
    before = replace(caught.value.record, forfeit=None).replay()
    with pytest.raises(RuntimeError, match="out of ideas"):
        Faulty("raise").act(before.view(0))


def test_the_command_reports_the_cause_and_keeps_an_agent_from_its_input_and_output(skipbo):
    status, shown, said = skipbo("eval", spec("Noisy('ask')"), "greedy", "--games", 4)
    assert status == 0
    assert "raised an error in 2 games, first in game 0: EOFError" in shown
    assert "--out DIR records" in said
    for printed in ("made", "thinking", "raw bytes"):
        assert (printed in said, printed in shown) == (True, False)


def test_an_agent_that_cannot_load_is_an_error_and_leaves_no_folder(tmp_path):
    (tmp_path / "bot.py").write_text("import os; os._exit(9)")
    with pytest.raises(AgentError, match="exit code 9"):
        evaluate([f"{tmp_path / 'bot.py'}:Bot", "greedy"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_live_agent_that_cannot_be_sent_says_what_to_do():
    agent = Faulty("raise")
    agent.lock = threading.Lock()
    with pytest.raises(AgentError, match="can't be sent to another process"):
        evaluate([agent, "greedy"], workers=2)
