"""`skipbo play` in a terminal."""

import os
import re
import sys
from pathlib import Path

from skipbo_agents import analyse
from skipbo_agents.play_session import PlaySession
from skipbo_cli.output import say, stderr, stdout
from skipbo_cli.saving import SaveFile
from skipbo_cli.terminal.screen import ask, describe_mistake, listed, show_scene
from skipbo_env import Move, NotationError, SkipBoError
from skipbo_env.render.words import describe_goal
from skipbo_env.rules.words import describe_rules

MISTAKES_SHOWN = 3
HELP = """\
Be the first to play every card of your stock. The build piles, marked B, are shared:
each rises from 1 to {top}, and is then cleared. W is a wild, and stands for any number.
Play as many cards as you like, then end your turn with a discard onto one of your
own piles, marked D. A card in [brackets] is on top, and only that one can be played.

  S>B1     your stock card onto build pile 1
  3>B1     a 3 from your hand; W>B1 for a wild
  D1>B1    the top of your discard pile 1 (PS and PD1 are a partner's)
  4>D1     discard a 4 onto pile 1
  pass     end the turn when your hand is empty and nothing is left to draw

Case, spaces and the > don't matter. Several moves may share a line: 3b1, sb1

  hint          the coach's plan for this turn, and your chance of winning
  moves         the plays that fit now
  undo          take back a play that turned up no new card
  table         show the table again
  save [FILE]   save now; the game is also saved after every turn
  resign        give up the game
  quit          leave, to go on later"""


def play_in_terminal(file: SaveFile) -> None:
    session = file.session
    file.save()  # so that a place that can't be written shows before the game, not after
    goal = f" {describe_goal(session.rules)}" if session.is_match else ""
    say(f"{describe_rules(session.rules, session.is_match)}.{goal}")
    say("Type a move such as S>B1, 3>B1 or 4>D1, or: hint, help, save, quit", "dim")
    try:
        while not session.is_over:
            if session.is_persons_move:
                file.save()
                _Turn(file).take()
            else:
                _watch_turn(session)
            _announce_round(session)
        file.save()
        _announce_end(session)
    except (EOFError, KeyboardInterrupt):
        stdout.print()
    finally:  # also when an agent fails
        file.save()
        say(file.farewell())


class _Turn:
    def __init__(self, file: SaveFile) -> None:
        self.session, self.file = file.session, file
        self.is_done = False

    def take(self) -> None:
        self.table()
        while not self.is_done:
            line = ask("> ")
            try:
                self.obey(line)
            except NotationError as error:
                say(f"{error}. Type help for more.", "yellow")
            except SkipBoError as error:
                say(re.sub(r" \(action \d+\)", "", str(error)), "yellow")

    def obey(self, line: str) -> None:
        word, argument = [*line.split(maxsplit=1), "", ""][:2]
        commands = {
            "": self.table,
            "table": self.table,
            "hint": self.hint,
            "moves": self.moves,
            "undo": self.undo,
            "resign": self.resign,
            **dict.fromkeys(["help", "h", "?"], self.help),
            **dict.fromkeys(["quit", "q", "exit"], self.quit),
        }
        if word.lower() == "save":
            self.file.save(Path(os.path.expanduser(argument.strip("\"'"))) if argument else None)
            say(f"Saved to {self.file.path}.")
        elif line.lower() in commands:
            commands[line.lower()]()
        else:
            self.play([Move.parse(text) for text in re.split("[,;]", line) if text.strip()])

    def play(self, moves: list[Move]) -> None:
        session, made = self.session, 0
        try:
            for move in moves:
                session.play(move)
                made += 1
                self.is_done = not session.is_persons_move or session.ended_round is not None
                if self.is_done:
                    break
        finally:
            if made and not self.is_done:
                self.table()
        if moves[made:]:
            say(f"Your turn was over, so this was not played: {listed(moves[made:])}", "yellow")

    def table(self) -> None:
        show_scene(self.session.scene())

    def help(self) -> None:
        say(HELP.format(top=self.session.rules.top))

    def hint(self) -> None:
        with stderr.status("The coach is thinking"):
            analysis = analyse(self.session.view)
        chances = f"this round: {analysis.chance:.0%}"
        if analysis.match_chance is not None:
            chances += f", and the match: {analysis.match_chance:.0%}"
        say(f"Hint: {listed(analysis.turns[0].moves)}   (your chance of winning {chances})")

    def moves(self) -> None:
        view = self.session.view
        plays = listed(move for move in view.moves if move.kind == "play") or "none"
        ending = {"play": "You must play a card first", "pass": "End the turn with pass"}
        say(f"Plays: {plays}. {ending.get(view.moves[-1].kind, 'End the turn with a discard')}.")

    def undo(self) -> None:
        self.session.undo()
        self.table()

    def resign(self) -> None:
        if sys.stdin.isatty() and ask("Give up this game for good? [y/N] ").lower()[:1] != "y":
            say("The game goes on. To leave it for later, type quit.")
            return
        self.session.resign()
        self.is_done = True

    def quit(self) -> None:
        raise EOFError


def _watch_turn(session: PlaySession) -> None:
    """Print an agent's moves as it makes them."""
    seat, separator = session.view.current_player, " "
    stdout.print(f"{session.names[seat]}:", end="", style="bold")
    try:
        while True:
            move = session.advance()
            stdout.print(f"{separator}{move}", end="")
            separator = ", "
            if move.kind != "play" or session.is_over or session.ended_round:
                return
    finally:
        stdout.print()


def _announce_round(session: PlaySession) -> None:
    if session.ended_round is not None:
        say(f"\n{session.scene(session.ended_round).status}.", "bold")
        _announce_totals(session)


def _announce_totals(session: PlaySession) -> None:
    rows = zip(session.names, session.view.totals, session.gains, strict=True)
    totals = (f"{name}: {total}{f' (+{gain})' if gain else ''}" for name, total, gain in rows)
    say(f"Score. {', '.join(totals)}\n")


def _announce_end(session: PlaySession) -> None:
    show_scene(session.scene())
    say(f"\n{session.outcome}.", "bold")
    if session.is_match:
        _announce_totals(session)
    with stderr.status("The coach is going through your turns"):
        mistakes = analyse(session.record).mistakes(session.seat)
    say("Your worst mistakes:" if mistakes else "The coach found no mistakes.")
    for turn in mistakes[:MISTAKES_SHOWN]:
        say(f"  {describe_mistake(turn)}")
