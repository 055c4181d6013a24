"""What the pages are sent. All that describes a running game is made from the person's view."""

from dataclasses import asdict
from typing import Any

from skipbo_agents.coach.turn import TurnAnalysis
from skipbo_agents.play_session import PlaySession
from skipbo_cli.web.form import chosen_options
from skipbo_env import Move, Rules
from skipbo_env.render.scene import Scene
from skipbo_env.render.words import describe_goal
from skipbo_env.rules.words import describe_rules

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


def turn_payload(turn: TurnAnalysis) -> Payload:
    return {
        "seat": turn.seat,
        "round": turn.round + 1,
        "action": turn.first_action,
        "chance": round(turn.chance, 4),
        "match_chance": turn.match_chance and round(turn.match_chance, 4),
    }


def mistake_payload(turn: TurnAnalysis, rules: Rules, match: bool) -> Payload:
    fork = turn.fork
    when = f"Round {turn.round + 1}, turn" if match else "Turn"
    return {
        "seat": turn.seat,
        "action": fork.action,
        "title": f"{when} {turn.turn + 1}: {turn.reason}",
        "loss": round(turn.loss, 4),
        "played": [move_payload(move, rules) for move in fork.played],
        "best": [move_payload(move, rules) for move in fork.best],
    }


def choices_payload(session: PlaySession) -> Payload:
    """What to fill the form with for another game like this one."""
    return {
        "rules": chosen_options(session.rules),
        "opponents": session.opponents,
        "seat": session.seat,
        "match": session.is_match,
    }


def session_payload(session: PlaySession) -> Payload:
    rules, view, ended, last = session.rules, session.view, session.ended_round, session.last_move
    match = {"totals": view.totals, "gains": session.gains, "goal": describe_goal(rules)}
    return {
        "seat": session.seat,
        "summary": describe_rules(rules, session.is_match),
        "choices": choices_payload(session),
        "table": scene_payload(session.scene()),
        "ended": ended and scene_payload(session.scene(ended).with_totals(view.totals)),
        "last": last and move_payload(last, rules),
        "log": [move_payload(move, rules) for move in (ended or view).history],
        "moves": [move_payload(move, rules) for move in view.moves],
        "can_undo": session.can_undo,
        "match": match if session.is_match else None,
        "outcome": session.outcome,
        "won": session.has_won,
    }
