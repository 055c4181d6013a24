import io
import os
import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from sessions import SEED, new_session

from skipbo_cli.web.app import make_app
from skipbo_cli.web.lobby import Lobby

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def typing(skipbo, monkeypatch):
    """Run a command with these lines as its input."""

    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return skipbo(*arguments)

    return run


@pytest.fixture
def lobby():
    return Lobby(new_session(), SEED)


@pytest.fixture
def table_url(_table, lobby):
    """The address of a running table."""
    app, url = _table
    app.state.lobby = lobby
    return url


@pytest.fixture(scope="module")
def _table():
    app = make_app(Lobby(new_session(), SEED))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield app, f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


# Playwright runs an event loop in this thread, so it is stopped before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("SKIPBO_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop("the browser tests need Chromium: install it, or set SKIPBO_CHROMIUM to its path")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def _idle_pages():
    """By whether they are a phone's. A new one costs more than most tests do."""
    return {False: [], True: []}


@pytest.fixture
def open_page(browser, _idle_pages):
    """Open an address. The test fails if the page logs an error that is not `expected`."""
    errors = []

    def open_one(url, size=(1024, 600), expected=None, phone=False, offline=False):
        idle = _idle_pages[phone]
        page = idle.pop() if idle else browser.new_page(has_touch=phone, is_mobile=phone)
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(reduced_motion="reduce")
        page.context.set_offline(offline)

        def note(message):
            if message.type == "error" and not (expected and expected in message.text):
                errors.append(message.text)

        def put_back():
            page.evaluate("localStorage.clear()")
            page.goto("about:blank")
            page.unroute_all(behavior="ignoreErrors")
            idle.append(page)

        cleanup.callback(put_back)
        for event, listener in {"console": note, "pageerror": lambda e: errors.append(e)}.items():
            page.on(event, listener)
            cleanup.callback(page.remove_listener, event, listener)
        page.add_init_script("""if (location.host) localStorage["skipbo-pace"] ??= '"0"'""")
        page.goto(url)
        return page

    with ExitStack() as cleanup:
        yield open_one
    assert errors == []
