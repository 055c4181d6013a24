"""Takes an action from a caller, and says in words why an illegal one is illegal."""

from collections.abc import Callable
from typing import SupportsIndex

import numpy as np

from skipbo_env.base.checks import as_integer
from skipbo_env.base.errors import IllegalMoveError, shorten
from skipbo_env.game.move import Move, unpacked_move
from skipbo_env.kernels import single
from skipbo_env.kernels.actions import ACTIONS, NO_ACTION, PASS, forced_play
from skipbo_env.kernels.state import PLAYING, Array, States
from skipbo_env.rules import WILD

Action = SupportsIndex | str


def mask_of(game: States, seat: int) -> Array:
    mask = np.empty(ACTIONS, np.int8)
    single.write_mask(game, seat, mask)
    return mask


def move_of(game: States, action: int) -> Move:
    """An action as a move of the mover, with its card where there is one."""
    return unpacked_move(single.packed_move(game, action))


def listed_moves(lister: Callable[[States, Array], int], game: States) -> tuple[Move, ...]:
    """The moves that `single.list_moves` or `single.list_history` writes."""
    out = np.empty(ACTIONS, np.int16)
    return tuple(map(unpacked_move, out[: lister(game, out)].tolist()))


def action_number(game: States, action: object) -> int:
    """The number of an action, a Move or a move in the notation. It may yet be illegal."""
    if type(action) is int and 0 <= action <= PASS:
        return action
    if isinstance(action, str) and not action.isdigit():
        action = Move.parse(action)
    if isinstance(action, IllegalMoveError):  # an agent that found no move gives its own reason
        raise action
    number = as_integer(action)
    if number is None or not 0 <= number <= PASS:
        raise IllegalMoveError(
            f"an action is a Move or a whole number from 0 to {PASS}, not {shorten(action)}; "
            "pick one that the action mask allows"
        )
    # A move also names its card, which the number leaves to the table.
    if isinstance(action, Move) and action.card not in (None, move_of(game, number).card):
        raise refusal(game, action)
    return number


def legal_number(game: States, action: object) -> int:
    """The number of an action that the mover may make now. Any other raises."""
    number = action_number(game, action)
    if not mask_of(game, int(game["mover"][0]))[number]:
        raise refusal(game, move_of(game, number))
    return number


def make_action(game: States, action: object) -> int:
    """Make the action or raise. Return the next mover, or ROUND_OVER."""
    if type(action) is not int or not 0 <= action <= PASS:
        number = action_number(game, action)
    else:
        number = action
    mover = single.step(game, number)
    if mover == single.ILLEGAL:
        raise refusal(game, move_of(game, number))
    return mover


def refusal(game: States, move: Move) -> IllegalMoveError:
    if game["status"][0] != PLAYING:
        return IllegalMoveError("the game is over; start a new one")
    return IllegalMoveError(f"{move} (action {move.action}) is illegal: {_reason(game, move)}")


def _name(card: int | None) -> str:
    return "wild" if card == WILD else str(card)


def _house_reason(game: States, move: Move) -> str | None:
    state = game[0]
    target = "build" if move.kind == "play" else "discard"
    for kind, pile in ((target, move.pile), ("discard", move.source_pile)):
        if pile is not None and pile >= state[f"{kind}_piles"]:
            return f"there is no {kind} pile {pile + 1}; these rules have {state[f'{kind}_piles']}"
    if move.kind == "discard" and move.card == WILD and state["no_wild_discards"]:
        return "these rules let no wild be discarded; play it, or discard a number"
    if move.kind != "play" and (forced := forced_play(state)) != NO_ACTION:
        return f"a 1 must be played before the turn ends, as in {move_of(game, forced)}"
    return None


def _reason(game: States, move: Move) -> str:
    state = game[0]
    if reason := _house_reason(game, move):
        return reason
    if move.pile is None:
        return "only a player with an empty hand may pass; discard a card to end the turn"
    needed = f"build pile {move.pile + 1} needs {state['height'][move.pile] + 1} or a wild"
    if move.source == "hand":
        held = move.card is not None and state["hand"][state["mover"], move.card] > 0
        return needed if held else f"the hand holds no {_name(move.card)}"
    if "partner" in str(move.source) and state["sides"] == state["players"]:
        return "this game has no partners"
    card = move_of(game, move.action).card
    place = str(move.source).replace("partner_", "partner's ").replace("discard", "discard pile")
    if card is None:
        return f"the {place} is empty"
    if move.card not in (None, card):
        return f"the {place} shows {_name(card)}, not {_name(move.card)}"
    return needed
