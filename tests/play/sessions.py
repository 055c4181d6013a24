"""Play sessions and records for the tests of playing and replaying."""

from helpers import W, eager_actions, position_dict

from skipbo_agents.play_session import PlaySession
from skipbo_env import Game, Match, Rules
from skipbo_env.files.records import Record

SEED = 918273645546372819  # long enough not to turn up by chance

# Seat 0 can play 1 and 2 from the hand, then win with its stock's 3 and 4.
RUN = {
    "hand": [1, 2, 9, 9, W],
    "stock": [4, 3],
    "seats": {1: {"hand": [12, 12, 11], "stock": [10, 10, 10]}},
}


def record_at(match=False, **table):
    start = position_dict(**table)
    return Record(Rules.from_dict(start["rules"]), (), position=start, match=match)


def session_at(opponent="greedy", **table):
    return PlaySession(record_at(**table), 0, [opponent])


def new_session(seat=0, match=False, **rules):
    return PlaySession(Record(Rules(**rules), (), SEED, match=match), seat, ["greedy"])


def finished_record(names=(), match=False, **rules):
    """A game of eager but careless players."""
    rules = Rules(**{"stock_size": 5, **rules})
    actions = list(eager_actions((Match if match else Game)(rules, seed=3)))
    return Record(rules, actions, seed=3, match=match, players=names)


def with_other_secrets(session, seed):
    """A session that looks the same to the person, with every hidden card dealt anew."""
    start = session.view.sample_game(seed).to_dict()
    record = Record(session.rules, (), position=start, match=session.is_match)
    return PlaySession(record, session.seat, session.opponents)
