from dataclasses import replace

from helpers import PASS, eager_actions, position_dict

from skipbo_env import Game, Match, Rules
from skipbo_env.files.records import Record
from skipbo_env.render.frames import frames_of

RULES = Rules(stock_size=3, target=5)


def test_a_round_has_a_frame_for_the_deal_and_for_each_move():
    game = Game(RULES, seed=4)
    record = Record(RULES, list(eager_actions(game)), seed=4, players=["Ann", "Bo"])
    first, *rest = frames_of(record)
    assert first.game.to_dict() == Game(RULES, seed=4).to_dict()
    assert tuple(frame.move.action for frame in rest) == record.actions
    assert [frame.outcome for frame in rest[:-1]] == [None] * (len(rest) - 1)
    assert rest[-1].scene(0).status == f"{record.players[game.winners[0]]} won the round"


def test_a_match_shows_the_end_of_each_round_and_then_the_next_deal():
    match = Match(RULES, seed=4)
    frames = list(frames_of(Record(RULES, list(eager_actions(match)), seed=4, match=True)))
    ends = [index for index, frame in enumerate(frames) if frame.game.is_over]
    assert match.round > 1
    assert [frames[index].round for index in ends] == list(range(1, match.round + 1))
    assert frames[ends[0] + 1].move is None
    assert frames[ends[0] + 1].scene(None).status == "Round 2, turn 1: seat 1 to move"
    assert tuple(seat.total for seat in frames[-1].scene(0).seats) == match.totals
    assert frames[-1].outcome == f"seat {match.winners[0]} won the match"


def test_each_way_to_end_has_its_own_words():
    def outcome(record):
        return list(frames_of(record))[-1].outcome

    def passed(**table):
        start = position_dict(rest="buried", **table)
        return Record(Rules.from_dict(start["rules"]), [PASS, PASS], position=start)

    assert outcome(passed(stock=2)) == "Nobody could play: seat 0 won with the fewest stock cards"
    assert outcome(passed()) == "Nobody could play: it is a draw"
    cut = replace(passed(max_turns=1), actions=[PASS])
    assert outcome(cut) == "The round was cut off, with no winner"
    assert outcome(Record(RULES, [], seed=0, forfeit=1)) == "seat 1 forfeited the round"
