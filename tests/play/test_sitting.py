import pytest
from helpers import W
from sittings import RUN, SEED, new_sitting, record_at, sitting_at, with_other_secrets

from skipbo_agents import AgentError, load
from skipbo_agents.sitting import Sitting
from skipbo_env import IllegalMoveError, Move, Rules, SkipBoError
from skipbo_env.records import Record


def play(sitting, *moves):
    for move in moves:
        sitting.play(Move.parse(move))
    return sitting


@pytest.mark.parametrize("match", [False, True])
def test_the_record_replays_the_game_that_was_played(match):
    sitting, stand_in = new_sitting(2, match, players=3, stock_size=4, target=6), load("greedy")
    while not sitting.is_over:
        if sitting.is_persons_move:
            sitting.play(stand_in.act(sitting.view))
        else:
            sitting.advance()
    record = Record.from_json(sitting.record.to_json())
    assert record.players == ("greedy", "greedy", "You")
    assert record.replay().view(2).discards == sitting.view.discards
    assert sitting.has_won == (2 in record.result.winners)
    assert sitting.open_record == record


def test_opponents_sit_in_the_order_of_play_after_the_person():
    sitting = Sitting(Record(Rules(3), (), seed=0), 1, ["random", "greedy"])
    assert sitting.names == ["greedy", "You", "random"]
    with pytest.raises(SkipBoError, match="2 opponents don't fit a table of 4"):
        Sitting(Record(Rules(4), (), seed=0), 0, ["random", "greedy"])


def test_nobody_moves_out_of_turn():
    sitting = sitting_at(**RUN)
    with pytest.raises(IllegalMoveError, match="no agent is to move"):
        sitting.advance()
    with pytest.raises(IllegalMoveError, match="seat 1's move"):
        play(sitting, "9>D1", "12>D1")
    assert len(sitting.record.actions) == 1


def test_plays_that_showed_nothing_new_can_be_taken_back():
    sitting = play(sitting_at(**RUN), "1>B1", "2>B1")
    sitting.undo()
    sitting.undo()
    assert sitting.view.hand == (W, 1, 2, 9, 9)
    assert sitting.record.actions == ()
    assert not sitting.can_undo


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
        play(sitting_at(**table), *moves).undo()


def test_a_match_keeps_the_ended_round_to_show():
    sitting = play(sitting_at(match=True, **RUN), "1>B1", "2>B1", "S>B1", "S>B1")
    assert sitting.ended_round.stock_sizes == (0, 3)
    assert sitting.view.stock_sizes == (30, 30)
    assert (sitting.gains, sitting.has_won, sitting.outcome) == ((3, 0), True, None)
    sitting.advance()
    assert (sitting.ended_round, sitting.gains) == (None, (0, 0))


@pytest.mark.parametrize("match", [False, True])
def test_the_open_record_of_a_running_game_does_not_depend_on_hidden_cards(match):
    sitting = new_sitting(1, match, players=3, visible_discards="top")
    while not sitting.is_persons_move:
        sitting.advance()
    assert str(SEED) not in sitting.open_record.to_json()
    assert sitting.open_record == with_other_secrets(sitting, 7).open_record
    assert sitting.open_record.replay().view(1).hand == sitting.view.hand


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", r"failed to move: ZeroDivisionError.*line 2"), ("104", "chose a wrong move: pass")],
)
def test_an_agents_fault_is_named_and_changes_nothing(tmp_path, body, message):
    (tmp_path / "bot.py").write_text(f"def bot(view):\n    return {body}\n")
    sitting = Sitting(record_at(**RUN), 1, [f"{tmp_path / 'bot.py'}:bot"])
    with pytest.raises(AgentError, match=message):
        sitting.advance()
    assert sitting.record.actions == ()


def test_an_agent_gets_a_repeatable_seed_that_is_not_the_deals(tmp_path, capsys):
    (tmp_path / "bot.py").write_text("class Bot:\n    act = reset = staticmethod(print)\n")
    for _ in range(2):
        Sitting(Record(Rules(3), (), seed=5), 0, [f"{tmp_path / 'bot.py'}:Bot"])
    seeds = capsys.readouterr().out.split()
    assert seeds[:2] == seeds[2:]
    assert len({"5", *seeds}) == 3
