"""What the pages are sent. All that describes a running game is made from the person's view."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from skipbo_agents.sitting import Sitting
from skipbo_env import Move, Rules
from skipbo_env.render.frames import Frame
from skipbo_env.render.scene import Scene
from skipbo_env.render.words import describe_goal, describe_rules

if TYPE_CHECKING:
    from skipbo_agents.coach import TurnAnalysis

Payload = dict[str, Any]


def scene_payload(scene: Scene) -> Payload:
    return {
        "status": scene.status,
        "mover": scene.mover,
        "winners": scene.winners,
        "seats": [asdict(seat) for seat in scene.seats],
        "builds": scene.builds,
        "draw_size": scene.draw_size,
        "completed_size": scene.completed_size,
        "full_stock": scene.rules.stock_size,
    }


def move_payload(move: Move, rules: Rules, seat: int | None = None) -> Payload:
    """A move between two of the page's places. `seat` makes it, if the move doesn't say."""
    seat = move.seat if seat is None else seat
    assert seat is not None
    source = target = None
    if move.source is not None:
        kind = move.source.removeprefix("partner_")
        owner = seat if kind == move.source else rules.partner(seat)
        source = f"{kind}-{owner}" + ("" if move.source_pile is None else f"-{move.source_pile}")
        target = f"build-{move.pile}" if move.kind == "play" else f"discard-{seat}-{move.pile}"
    return {
        "action": move.action,
        "text": str(move),
        "seat": seat,
        "card": move.card,
        "source": source,
        "target": target,
    }


def turn_payload(turn: "TurnAnalysis", frame: Frame) -> Payload:
    """The coach's verdict on the turn that starts at `frame`."""
    rules = frame.game.rules
    return {
        "seat": turn.seat,
        "round": frame.round,
        "turn": frame.game.turn + 1,
        "first_action": turn.first_action,
        "chance": round(float(turn.chance), 4),
        "loss": round(float(turn.loss), 4),
        "kind": turn.mistake,
        "played": [move_payload(move, rules, turn.seat) for move in turn.played if turn.mistake],
        "best": [move_payload(move, rules, turn.seat) for move in turn.best if turn.mistake],
    }


def sitting_payload(sitting: Sitting) -> Payload:
    rules, view, ended, last = sitting.rules, sitting.view, sitting.ended_round, sitting.last_move
    match = {"totals": view.totals, "gains": sitting.gains, "goal": describe_goal(rules)}
    return {
        "seat": sitting.seat,
        "summary": describe_rules(rules, sitting.is_match),
        "table": scene_payload(sitting.scene()),
        "ended": None if ended is None else scene_payload(sitting.scene(ended)),
        "last": None if last is None else move_payload(last, rules),
        "log": [move_payload(move, rules) for move in (ended or view).history],
        "moves": [move_payload(move, rules) for move in view.moves],
        "can_undo": sitting.can_undo,
        "match": match if sitting.is_match else None,
        "outcome": sitting.outcome,
        "won": sitting.has_won,
    }
