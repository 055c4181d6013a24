"""What the pages are sent. All that describes a running game is made from the person's view."""

from skipbo_agents import analyse
from skipbo_agents.coach.turn import TurnAnalysis
from skipbo_agents.pages.payloads import Payload, move_payload, scene_payload
from skipbo_agents.play_session import PlaySession
from skipbo_cli.web.form import chosen_options
from skipbo_env import Record, Rules
from skipbo_env.render.words import describe_goal
from skipbo_env.rules.words import describe_rules


def coach_payload(record: Record, first: int = 0) -> Payload:
    """For a replay that leaves out the moves before `first`."""
    turns = [turn for turn in analyse(record).turns if turn.first_action >= first]
    mistakes = [mistake_payload(turn, record.rules, record.match) for turn in turns if turn.mistake]
    return {"turns": list(map(_turn_payload, turns)), "mistakes": mistakes}


def _turn_payload(turn: TurnAnalysis) -> Payload:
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
