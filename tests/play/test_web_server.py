import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import httpx
import pytest
from helpers import discard, play
from sessions import RUN, SEED, new_session, record_at, session_at, with_other_secrets

from skipbo_agents.play_session import PlaySession
from skipbo_cli.web.lobby import Lobby
from skipbo_env import Game, Rules
from skipbo_env.files.records import Record, read_records

NEW = {"rules": {}, "opponents": ["greedy"]}


@pytest.fixture
def client(table_url):
    with httpx.Client(base_url=table_url, timeout=300, trust_env=False) as client:
        yield client


def path_of(lobby, session):
    return f"/api/games/{lobby.add(session).id}"


@pytest.mark.parametrize("seat", [1, 2], ids=["own move", "another's move"])
def test_no_answer_about_a_running_game_depends_on_hidden_cards(client, lobby, seat):
    session = new_session(seat, match=True, players=4, partners=True, visible_discards="top")
    while session.view.turn < 9:
        session.play(session.view.moves[0]) if session.is_persons_move else session.advance()
    twins = [with_other_secrets(session, seed) for seed in (1, 2)]
    assert twins[0].record != twins[1].record
    paths = [path_of(lobby, twin) for twin in twins]
    for part, status in {"": 200, "/advice": 200, "/record": 200, "/review": 403}.items():
        answers = [client.get(path + part) for path in paths]
        assert answers[0].status_code == status
        assert len({re.sub('"id":"[^"]*"', "", answer.text) for answer in answers}) == 1
    assert client.get(f"{paths[0]}/replay").status_code == 403


def test_the_record_holds_the_seed_only_once_the_game_is_over(client):
    path = f"/api/games/{client.post('/api/games', json=NEW).json()['id']}"
    running = Record.from_json(client.get(f"{path}/record").text)
    assert running.seed is None
    assert running.position["draw"] != Game(Rules(), SEED).to_dict()["draw"]
    client.post(f"{path}/resign", json={"step": 0})
    assert Record.from_json(client.get(f"{path}/record").text).seed == SEED


def test_a_request_that_is_sent_many_times_plays_once(client, lobby):
    session = session_at(**RUN)
    path, move = path_of(lobby, session), {"step": 0, "action": discard(9)}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: client.post(f"{path}/play", json=move), range(8)))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    assert len(session.record.actions) == 1


def test_a_move_from_before_an_undo_is_stale(client, lobby):
    path, move = path_of(lobby, session_at(**RUN)), {"step": 0, "action": play("hand")}
    client.post(f"{path}/play", json=move)
    assert client.post(f"{path}/undo", json={"step": 1}).status_code == 200
    assert client.post(f"{path}/play", json=move).status_code == 409


def test_the_browser_cannot_move_for_an_agent_or_learn_its_cards_by_trying(client, lobby):
    path = path_of(lobby, PlaySession(record_at(**RUN), 1, ["greedy"]))
    tries = [client.post(f"{path}/play", json={"step": 0, "action": discard(c)}) for c in (9, 8)]
    assert [answer.status_code for answer in tries] == [400, 400]
    assert tries[0].text == tries[1].text


def test_an_agents_fault_goes_to_the_terminal_and_not_to_the_browser(client, lobby, capfd):
    Path("bot.py").write_text("def bot(view): raise ValueError(view.hand)\n")
    path = path_of(lobby, PlaySession(record_at(**RUN), 1, ["bot.py:bot"]))
    answer = client.post(f"{path}/advance", json={"step": 0})
    assert answer.status_code == 502
    assert "9" not in answer.text
    assert "(0, 1, 2, 9, 9)" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["bot.py:bot", "bot:bot", "champion(level=9)", ".", ""])
def test_a_request_can_name_only_the_agents_on_offer(client, name):
    Path("bot.py").write_text("open('ran', 'w').close()\ndef bot(view): return view.moves[0]\n")
    answer = client.post("/api/games", json={**NEW, "opponents": [name]})
    assert answer.status_code == 400
    assert "unknown agent" in answer.json()["detail"]
    assert not Path("ran").exists()


def test_every_agent_on_offer_can_be_dealt_in(client):
    names = [agent["name"] for agent in client.get("/api/lobby").json()["agents"]]
    assert {"champion", "champion(level=2)", "champion-v2"} < set(names)
    for name in names:
        assert client.post("/api/games", json={**NEW, "opponents": [name]}).status_code == 200


def test_a_path_that_hides_a_newer_agents_name_is_not_on_offer(client):
    new = {**NEW, "opponents": ["champion-v2"]}
    assert client.post("/api/games", json=new).status_code == 200
    Path("champion-v2.zip").touch()
    assert "unknown agent" in client.post("/api/games", json=new).json()["detail"]


def test_the_form_has_a_field_for_every_option_and_drops_what_the_table_cannot_have(client):
    wanted = {"players": 5, "partners": True, "scoring": "winner_points", "wilds": 3}
    wanted |= {"deck": "two_decks", "jokers_per_deck": 4, "blocked": [], "other": 1}
    fields = client.post("/api/form", json={"rules": wanted, "match": True}).json()["fields"]
    values = {field["name"]: field["value"] for field in fields}
    assert values == asdict(Rules(5, "two_decks", jokers_per_deck=4)) | {"head_start": []}
    hidden = [field["name"] for field in fields if not field["shown"]]
    assert hidden == ["partners", "numbers", "copies", "wilds"]


def test_an_agent_from_the_command_line_is_on_offer():
    Path("bot.py").write_text("def bot(view): return view.moves[0]\n")
    lobby = Lobby(session_at("bot.py:bot", **RUN), seed=None)
    assert lobby.deal(Rules(), ["bot.py:bot"], 0, False, None).session.names[1] == "bot.py:bot"


def test_other_hosts_and_origins_are_refused(client, lobby, table_url):
    for headers in (
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/api/games", json=NEW, headers=headers).status_code == 403
        assert client.get("/api/lobby", headers=headers).status_code == 403
    assert lobby.unfinished == []
    for headers in ({"Origin": table_url[:-1]}, {"Host": "localhost:9000"}):
        assert client.post("/api/games", json=NEW, headers=headers).status_code == 200
    assert client.get("/").headers["X-Frame-Options"] == "DENY"


def test_a_bad_request_gets_a_message_and_starts_nothing(client, lobby):
    large = b" " * 40_000 + b"{}"
    for status, request in (
        (413, {"content": large}),
        (413, {"content": iter([large[:20_000], large[20_000:]])}),
        (415, {"json": NEW, "headers": {"Content-Type": "text/plain"}}),
        (400, {"content": b"{"}),
        (400, {"content": b"\xff\xfe\xfd"}),
        (400, {"content": b"[" * 30_000}),
        (400, {"content": rb'{"rules": {"\ud800": NaN}, "opponents": ["greedy"]}'}),
        (400, {"json": {**NEW, "seed": 1}}),
        (400, {"json": {**NEW, "seat": 2}}),
        (400, {"json": {**NEW, "rules": {"players": 6, "stock_size": 30}}}),
    ):
        request = {"headers": {"Content-Type": "application/json"}, **request}
        answer = client.post("/api/games", **request)
        assert (answer.status_code, type(answer.json()["detail"])) == (status, str)
    assert lobby.unfinished == []


def test_only_the_tables_own_files_are_served(client):
    for path in ("/app.py", "/..%2Fapp.py", "/%2e%2e", "/docs", "/api/games/none"):
        assert client.get(path).status_code == 404


def test_a_new_game_replaces_only_an_unfinished_one(client, lobby):
    games = [lobby.add(new_session()) for _ in range(2)]
    client.post(f"/api/games/{games[1].id}/resign", json={"step": 0})
    for game in games:
        assert client.post("/api/games", json={**NEW, "replaces": game.id}).status_code == 200
    assert [lobby.find(game.id) for game in games] == [None, games[1]]


def test_a_port_in_use_gets_one_message(skipbo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = skipbo("play", "greedy", "--web", "--port", taken.getsockname()[1])
    assert result.status == 1
    assert "choose another --port" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_one_command_serves_the_table_and_ctrl_c_saves_its_games():
    command = [sys.executable, "-m", "skipbo_cli", "play", "greedy", "--stock-size", "7"]
    command += ["--web", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            url = next(line for line in server.stdout if "http://127.0.0.1:" in line).split()[4]
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                rules = client.get("/api/lobby").json()["rules"]
                client.post("/api/games", json={**NEW, "rules": rules})
                lost = client.post("/api/games", json=NEW).json()["id"]
                client.post(f"/api/games/{lost}/resign", json={"step": 0})
            for _ in range(2):
                server.send_signal(signal.SIGINT)
                time.sleep(0.02)  # or the two would count as one
            said = server.communicate(timeout=120)[0]
            assert "Traceback" not in said
            assert "skipbo play --web --resume skipbo-game-1.jsonl" in said
            assert "skipbo replay skipbo-game-2.jsonl" in said
            assert server.returncode == 0
        finally:
            server.kill()
    assert [record.rules.stock_size for record in read_records("skipbo-game-1.jsonl")] == [7]
    assert [record.forfeit for record in read_records("skipbo-game-2.jsonl")] == [0]
