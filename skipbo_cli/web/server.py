"""Runs the browser table on 127.0.0.1 until Ctrl-C."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from skipbo_cli.output import say, stderr
from skipbo_cli.saving import SaveFile
from skipbo_cli.web.app import make_app
from skipbo_cli.web.lobby import Lobby
from skipbo_env import SkipBoError

HOST, USUAL_PORT = "127.0.0.1", 8162


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        """Uvicorn's own would break off at a second Ctrl-C, with a traceback."""
        self.should_exit = True


def serve(lobby: Lobby, port: int | None, open_browser: bool, first: SaveFile | None) -> None:
    """`first` is a game to open at once. All games are saved when the server stops."""
    files = {} if first is None else {lobby.add(first.session): first}
    with _listen(port) as listener:
        with stderr.status("Setting the table"):
            app = make_app(lobby)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3)
        server = _Server(config)
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # also while the games are being saved
            if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
                signal.signal(signal.Signals[name], server.handle_exit)
        url = f"http://{HOST}:{listener.getsockname()[1]}/" + "".join(f"#{g.id}" for g in files)
        say(f"The table is at {url}  (Ctrl-C stops it, and saves the games)")
        if open_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([listener])
    for game in lobby.games:
        files.setdefault(game, SaveFile(game.session))
    for file in files.values():
        try:
            file.save()
            message = file.farewell("--web")
        except SkipBoError as error:
            message = str(error)
        with suppress(OSError, SystemExit):  # how Rich reports that the terminal is gone
            say(message)


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise SkipBoError(f"can't use port {port} ({cause}); choose another --port") from None
    # Connections inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, settings))
