"""A table and a move, as the pages' scripts take them."""

from dataclasses import asdict
from typing import Any

from skipbo_env import Move, Rules
from skipbo_env.render.scene import Scene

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
        "full_stocks": scene.rules.stock_sizes,
        "hand_size": scene.rules.hand_size,
        "top": scene.rules.top,
    }


def move_payload(move: Move, rules: Rules) -> Payload:
    """A move between two of the page's places."""
    seat = move.seat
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
