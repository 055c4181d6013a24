"""Make table.png, a screenshot of the browser table. Needs the dev extra and Chromium."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from skipbo_agents import analyse, load
from skipbo_agents.play_session import CHAMPION, PlaySession
from skipbo_env import Rules, View
from skipbo_env.files.records import Record, write_records

SEED, TURNS = 11, 36
WINDOW, WIDTH = {"width": 1100, "height": 660}, 880


def is_lively(view: View) -> bool:
    """A full table, with a hint of several moves."""
    is_full = view.turn >= TURNS and len(view.hand) == 5 and view.build_heights.count(0) < 2
    return is_full and bool(view.moves) and len(analyse(view).turns[0].moves) > 2


def game_in_progress() -> Record:
    session = PlaySession(Record(Rules(), (), SEED), 0, [CHAMPION])
    stand_in = load(CHAMPION)
    while not is_lively(session.view):
        if session.is_persons_move:
            session.play(stand_in.act(session.view))
        else:
            session.advance()
    return session.record


def screenshot(url: str) -> bytes:
    chromium = shutil.which(os.environ.get("SKIPBO_CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page = browser.new_page(viewport=WINDOW, device_scale_factor=2, reduced_motion="reduce")
        page.goto(url)
        page.locator("aside .chance-figure", has_text="%").wait_for()
        page.get_by_role("button", name="Hint").click()
        page.locator(".prompt .chip").first.wait_for()
        return page.screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_records(Path(folder, "game.jsonl"), [game_in_progress()])
        command = [sys.executable, "-m", "skipbo_cli", "play", "--resume", "game.jsonl"]
        command += ["--web", "--port", "0", "--no-browser"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                png = screenshot(re.findall(r"http://\S+", server.stdout.readline())[0])
            finally:
                server.terminate()
    image = Image.open(BytesIO(png)).convert("RGB")
    image.thumbnail((WIDTH, WIDTH))
    image.quantize(256, Image.Quantize.MEDIANCUT, kmeans=1).save(
        Path(__file__).with_name("table.png"), optimize=True
    )


if __name__ == "__main__":
    main()
