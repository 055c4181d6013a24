import io
import os
import shutil
import socket
import threading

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
def table_url(lobby):
    """The address of a running table."""
    config = uvicorn.Config(make_app(lobby), log_level="error", ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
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


@pytest.fixture
def open_page(browser):
    """Open an address. The test fails if the page logs an error that is not `expected`."""
    contexts, errors = [], []

    def open_one(url, size=(1024, 600), expected=None, **options):
        viewport = {"width": size[0], "height": size[1]}
        options = {"viewport": viewport, "reduced_motion": "reduce", **options}
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)

        def note(message):
            if message.type == "error" and not (expected and expected in message.text):
                errors.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.add_init_script("""localStorage["skipbo-pace"] ??= '"0"'""")
        page.goto(url)
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert errors == []
