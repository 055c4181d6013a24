"""The routes of the browser table. They serve its own page, and are not a public interface."""

import mimetypes
import threading
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from skipbo_agents import AgentError, analyse
from skipbo_agents.pages.payloads import Payload, move_payload
from skipbo_agents.pages.replay import replay_page
from skipbo_agents.play_session import PlaySession
from skipbo_cli.output import stderr
from skipbo_cli.web.form import describe_form
from skipbo_cli.web.guards import guard
from skipbo_cli.web.lobby import Lobby, OpenGame, StaleError
from skipbo_cli.web.payloads import coach_payload, mistake_payload
from skipbo_env import Game, Rules, SkipBoError
from skipbo_env.files import printable
from skipbo_env.rules import MAX_PLAYERS

_routes = APIRouter()
_coach = threading.Lock()  # it answers one question at a time


def make_app(lobby: Lobby) -> FastAPI:
    for seat in (0, 1):  # compile the coach now, and not while a player waits for a move
        analyse(Game(seed=0).view(seat))
    app = FastAPI(openapi_url=None)
    app.state.lobby = lobby
    app.include_router(_routes)
    # Stated here, since Windows' registry may call a script plain text, which browsers won't run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/", StaticFiles(packages=[("skipbo_agents.pages", "static")], html=True))
    app.middleware("http")(guard)
    app.add_exception_handler(SkipBoError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    return app


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Table(_Body):
    rules: dict[str, bool | int | str | list[int]]
    match: bool = False


class _NewGame(_Table):
    opponents: list[str] = Field(min_length=1, max_length=MAX_PLAYERS - 1)
    seat: int = 0
    replaces: str | None = None


class _Change(_Body):
    step: int


class _Play(_Change):
    action: int


def _lobby(request: Request) -> Lobby:
    lobby: Lobby = request.app.state.lobby
    return lobby


_Lobby = Annotated[Lobby, Depends(_lobby)]


def _game(game_id: str, lobby: _Lobby) -> OpenGame:
    game = lobby.find(game_id)
    if game is None:
        raise HTTPException(404, "This game is no longer open.")
    return game


_Game = Annotated[OpenGame, Depends(_game)]


def _finished_game(game: _Game) -> OpenGame:
    if not game.is_over:
        raise HTTPException(403, "That shows hidden cards, so it waits until the game is over.")
    return game


_FinishedGame = Annotated[OpenGame, Depends(_finished_game)]


@_routes.get("/api/lobby")
def _enter(lobby: _Lobby, game: str = "") -> Payload:
    """The form, and the game to show: the one asked for, or else the newest unfinished one."""
    shown = lobby.find(game) or next(reversed(lobby.unfinished), None)
    return {**lobby.form, "game": None if shown is None else shown.id}


@_routes.post("/api/form")
def _form(table: _Table) -> Payload:
    return describe_form(table.rules, table.match)


@_routes.post("/api/games")
def _deal(new: _NewGame, lobby: _Lobby) -> Payload:
    rules = Rules.from_dict(new.rules)
    return lobby.deal(rules, new.opponents, new.seat, new.match, new.replaces).payload


@_routes.get("/api/games/{game_id}")
def _look(game: _Game) -> Payload:
    with game.lock:
        return game.payload


@_routes.post("/api/games/{game_id}/play")
def _play(game: _Game, play: _Play) -> Payload:
    return game.change(play.step, lambda session: session.play(play.action))


@_routes.post("/api/games/{game_id}/advance")
def _advance(game: _Game, change: _Change) -> Payload:
    try:
        return game.change(change.step, PlaySession.advance)
    except AgentError as error:  # its text may name a card in the agent's hand
        stderr.print(printable(str(error)))
        raise HTTPException(502, "That agent failed to move. The terminal says why.") from None


@_routes.post("/api/games/{game_id}/undo")
def _undo(game: _Game, change: _Change) -> Payload:
    return game.change(change.step, PlaySession.undo)


@_routes.post("/api/games/{game_id}/resign")
def _resign(game: _Game, change: _Change) -> Payload:
    return game.change(change.step, PlaySession.resign)


@_routes.get("/api/games/{game_id}/advice")
def _advise(game: _Game) -> Payload:
    with game.lock:
        view, step = game.session.view, game.step
    if view.is_over:
        return {"step": step, "chance": None, "match_chance": None, "hint": []}
    with _coach:
        analysis = analyse(view)
    moves = analysis.turns[0].moves if view.moves else ()
    hint = [move_payload(move, view.rules) for move in moves]
    chances = {"chance": analysis.chance, "match_chance": analysis.match_chance}
    return {"step": step, **chances, "hint": hint}


@_routes.get("/api/games/{game_id}/record")
def _download(game: _Game) -> Response:
    with game.lock:
        line = game.session.open_record.to_json() + "\n"
    attachment = {"Content-Disposition": 'attachment; filename="skipbo-game.jsonl"'}
    return Response(line, media_type="application/jsonl", headers=attachment)


@_routes.get("/api/games/{game_id}/review")
def _review(game: _FinishedGame) -> Payload:
    session = game.session
    with _coach:
        turns = analyse(session.record).mistakes(session.seat)
    return {"mistakes": [mistake_payload(turn, session.rules, session.is_match) for turn in turns]}


@_routes.get("/api/games/{game_id}/replay")
def _replay(game: _FinishedGame) -> HTMLResponse:
    with _coach:
        record = game.session.record
        return HTMLResponse(replay_page(record, game.session.seat, **coach_payload(record)))


def _explain(_: Request, error: Exception) -> Response:
    status, text = 409 if isinstance(error, StaleError) else 400, str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        text = f"{'.'.join(map(str, fault['loc'])):.100}: {fault['msg']}"
    return JSONResponse({"detail": printable(text)}, status)
