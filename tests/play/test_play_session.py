import pytest
from helpers import W
from sessions import RUN, SEED, new_session, record_at, session_at, with_other_secrets

from skipbo_agents import AgentError, load
from skipbo_agents.play_session import PlaySession
from skipbo_env import IllegalMoveError, Move, Rules, SkipBoError
from skipbo_env.files.records import Record


def play(session, *moves):
    for move in moves:
        session.play(Move.parse(move))
    return session


@pytest.mark.parametrize("match", [False, True])
def test_the_record_replays_the_game_that_was_played(match):
    session, stand_in = new_session(2, match, players=3, stock_size=4, target=6), load("greedy")
    while not session.is_over:
        if session.is_persons_move:
            session.play(stand_in.act(session.view))
        else:
            session.advance()
    record = Record.from_json(session.record.to_json())
    assert record.players == ("greedy", "greedy", "You")
    assert record.replay().view(2).discards == session.view.discards
    assert session.has_won == (2 in record.result.winners)
    assert session.open_record == record


def test_opponents_sit_in_the_order_of_play_after_the_person():
    session = PlaySession(Record(Rules(3), (), seed=0), 1, ["random", "greedy"])
    assert session.names == ["greedy", "You", "random"]
    with pytest.raises(SkipBoError, match="2 opponents don't fit a table of 4"):
        PlaySession(Record(Rules(4), (), seed=0), 0, ["random", "greedy"])


def test_nobody_moves_out_of_turn():
    session = session_at(**RUN)
    with pytest.raises(IllegalMoveError, match="no agent is to move"):
        session.advance()
    with pytest.raises(IllegalMoveError, match="seat 1's move"):
        play(session, "9>D1", "12>D1")
    assert len(session.record.actions) == 1


def test_plays_that_showed_nothing_new_can_be_taken_back():
    session = play(session_at(**RUN), "1>B1", "2>B1")
    session.undo()
    session.undo()
    assert session.view.hand == (W, 1, 2, 9, 9)
    assert session.record.actions == ()
    assert not session.can_undo


@pytest.mark.parametrize(
    ("table", "moves"),
    [
        (RUN, ["1>B1", "2>B1", "S>B1"]),
        (RUN, ["1>B1", "9>D1"]),
        ({"hand": [1, 2]}, ["1>B1", "2>B1"]),
        ({"hand": [9], "players": 4, "partners": True, "seats": {2: {"stock": [5, 1]}}}, ["PS>B1"]),
    ],
    ids=["stock", "discard", "new hand", "partner's stock"],
)
def test_nothing_is_taken_back_once_a_new_card_showed_or_the_turn_ended(table, moves):
    with pytest.raises(IllegalMoveError, match="nothing can be taken back"):
        play(session_at(**table), *moves).undo()


def test_a_match_keeps_the_ended_round_to_show():
    session = play(session_at(match=True, **RUN), "1>B1", "2>B1", "S>B1", "S>B1")
    assert session.ended_round.stock_sizes == (0, 3)
    assert session.view.stock_sizes == (30, 30)
    assert (session.gains, session.has_won, session.outcome) == ((3, 0), True, None)
    session.advance()
    assert (session.ended_round, session.gains) == (None, (0, 0))


@pytest.mark.parametrize("match", [False, True])
def test_the_open_record_of_a_running_game_does_not_depend_on_hidden_cards(match):
    session = new_session(1, match, players=3, visible_discards="top")
    while not session.is_persons_move:
        session.advance()
    assert str(SEED) not in session.open_record.to_json()
    assert session.open_record == with_other_secrets(session, 7).open_record
    assert session.open_record.replay().view(1).hand == session.view.hand


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", r"failed to move: ZeroDivisionError.*line 2"), ("104", "chose a wrong move: pass")],
)
def test_an_agents_fault_is_named_and_changes_nothing(tmp_path, body, message):
    (tmp_path / "bot.py").write_text(f"def bot(view):\n    return {body}\n")
    session = PlaySession(record_at(**RUN), 1, [f"{tmp_path / 'bot.py'}:bot"])
    with pytest.raises(AgentError, match=message):
        session.advance()
    assert session.record.actions == ()


@pytest.mark.parametrize("define", ["def", "async def"])
def test_an_agent_gets_a_repeatable_seed_that_is_not_the_deals(tmp_path, capsys, define):
    source = f"class Bot:\n    {define} reset(self, seed): print(seed)\n    act = reset\n"
    (tmp_path / "bot.py").write_text(source)
    for _ in range(2):
        PlaySession(Record(Rules(3), (), seed=5), 0, [f"{tmp_path / 'bot.py'}:Bot"])
    seeds = capsys.readouterr().out.split()
    assert seeds[:2] == seeds[2:]
    assert len({"5", *seeds}) == 3
