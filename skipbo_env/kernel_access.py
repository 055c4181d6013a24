"""The one door between the public objects and the states that kernels work on.

It is for authors of kernels. The layout of a state may change between releases, and a true state
holds the hidden cards, so give an agent's kernel only a view's.
"""

from skipbo_env.batch.batch_env import BatchEnv
from skipbo_env.batch.game_batch import GameBatch
from skipbo_env.game import Game, Match, View
from skipbo_env.kernels.state import Array, States
from skipbo_env.rules import Rules


def states_of(holder: Game | Match | View | GameBatch | BatchEnv) -> States:
    """The holder's own array of states, not a copy. Write to it only through the rules' kernels."""
    return holder._states


def game_on(rules: Rules, states: States, match: bool = False) -> Game | Match:
    """A round or a match that works on this array of one state, not on a copy."""
    return (Match if match else Game)._of(rules, states)


def batch_on(rules: Rules, states: States, match: bool = False) -> GameBatch:
    """A batch that works on this contiguous array of true states, not on a copy."""
    return GameBatch._of(rules, states, match)


def seats_of(games: GameBatch, seats: object) -> Array:
    """A caller's `seats`, as `GameBatch.observe` takes them: checked, one int64 for each row."""
    return games._seats(seats)
