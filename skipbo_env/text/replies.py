"""Reads a reply, and never guesses. Each error's message can be fed back to the model."""

import re
from collections.abc import Sequence

from skipbo_env.base.errors import IllegalMoveError, NotationError, shorten
from skipbo_env.game import View
from skipbo_env.game.move import Move

_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
_MARKDOWN = re.compile(r"[*_`\\]")
_MOVES = re.compile(r"[\s#>+-]*moves\s*:(.*)", re.IGNORECASE)
_FORM = "end with one line of moves and commas only, such as MOVES: 1>B1, 4>D1"


def parse_reply(reply: str) -> list[Move]:
    """The moves on the last `MOVES:` line outside any thinking block, or NotationError."""
    if not isinstance(reply, str):
        raise NotationError(f"a reply is text, not {shorten(reply)}; {_FORM}")
    for line in reversed(_MARKDOWN.sub("", _said_aloud(reply)).splitlines()):
        if found := _MOVES.match(line):
            return [_move(part) for part in found[1].strip().removesuffix(".").split(",")]
        if "MOVES:" in line:  # it may take back an earlier line
            raise NotationError(f"MOVES: must be the start of its line; {_FORM}")
    lack = "has no MOVES: line" if reply.strip() else "is empty"
    raise NotationError(f"the reply {lack}; {_FORM}")


def _said_aloud(reply: str) -> str:
    """A block that is never closed runs to the end. One that is never opened began at the start."""
    first, *rest = _THINKING.split(reply)
    aloud, thinking = [first], False
    for closes, text in zip(rest[::2], rest[1::2], strict=True):
        if closes and not thinking:
            aloud.clear()
        thinking = not closes
        aloud.append("" if thinking else text)
    return "\n".join(aloud)


def _move(text: str) -> Move:
    try:
        return Move.parse(re.sub(r"(?<=\d)\s+(?=\d)", ",", text))  # "1 2>B1" is no 12
    except NotationError:
        raise NotationError(f"{shorten(text.strip())} is not one move; {_FORM}") from None


def playable(view: View, moves: Sequence[Move]) -> list[Move]:
    """The moves until the turn ends or a hidden card shows. An illegal one among them raises."""
    for count, move in enumerate(moves, 1):
        try:
            view = view.after(move)
        except IllegalMoveError as error:
            reason = str(error).rpartition(" is illegal: ")[2]
            raise IllegalMoveError(f"move {count}, {move}, is illegal: {reason}") from None
        if move.kind != "play" or view.hidden_card_shows or view.is_over:
            return list(moves[:count])
    return list(moves)


def try_again(reason: IllegalMoveError) -> str:
    """What follows a bad reply."""
    return f"Nothing was played: {reason}. Try again."
