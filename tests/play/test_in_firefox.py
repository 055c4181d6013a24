"""One game in Firefox. Playwright drives only its own build, so this speaks Marionette."""

import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.firefox
PREFERENCES = """
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("ui.prefersReducedMotion", 1);
"""


@pytest.fixture
def firefox(tmp_path):
    """A function that sends a WebDriver command, and returns its value."""
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    assert program, "install Firefox"
    Path("user.js").write_text(PREFERENCES)
    port = Path("MarionetteActivePort")

    def receive():
        size = b"".join(iter(lambda: answers.read(1) or b":", b":"))
        return json.loads(answers.read(int(size)))

    def send(command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
        connection.sendall(f"{len(message)}:{message}".encode())
        *_, error, result = receive()
        assert error is None
        return result.get("value")

    with subprocess.Popen(
        [program, "--headless", "--marionette", "--profile", tmp_path]
    ) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None
                time.sleep(0.1)
            connection = socket.create_connection(("127.0.0.1", int(port.read_text())), 120)
            with connection, connection.makefile("rb") as answers:
                receive()
                send("NewSession", timeouts={"implicit": 60_000})
                yield send
        finally:
            process.terminate()


def test_a_game_by_clicks_and_its_replay(firefox, lobby, table_url):
    def find(selector):
        (element,) = firefox("FindElement", using="css selector", value=selector).values()
        return element

    def is_there(selector):
        script = "return !!document.querySelector(arguments[0])"
        return firefox("ExecuteScript", script=script, args=[selector])

    firefox("Navigate", url=table_url)
    firefox("ExecuteScript", script="document.getElementById('pace').value = '0'", args=[])
    firefox("ElementSendKeys", id=find("#setup[open] [data-rule=stock_size] input"), text="3")
    firefox("ElementClick", id=find("#deal"))
    while find(".movable, #result[open]") and not is_there("#result[open]"):
        firefox("ElementClick", id=find(".playable" if is_there(".playable") else ".movable"))
        firefox("ElementClick", id=find(".target"))
        find("#felt:not(:has(.selected))")
    record = lobby.games[0].session.record
    assert (record.rules.stock_size, record.result.ending) == (3, "won")
    firefox("Navigate", url=f"{table_url}api/games/{lobby.games[0].id}/replay#move=2")
    assert firefox("GetElementText", id=find("#position:not(:empty)")).startswith("2 /")
