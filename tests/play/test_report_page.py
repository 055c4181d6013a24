"""A tournament's report.html in Chromium, opened from its folder."""

from playwright.sync_api import expect

from skipbo_agents import tournament
from skipbo_env import Rules

NAME = "<img src=x onerror=alert(1)> & co"
BOT = """
def act(view):
    print("<script>alert(2)</script>")
    if view.seat == 1:
        raise ValueError("<b>bold</b>")
    return view.moves[-1], "<i>a note</i>"
"""


def test_the_report_shows_standings_forfeits_and_replays_and_fetches_nothing(tmp_path, open_page):
    (tmp_path / "bot.py").write_text(BOT)
    agents = {NAME: f"{tmp_path / 'bot.py'}:act", "blocker": "blocker"}
    tournament(agents, 4, 1, Rules(stock_size=2), out=tmp_path / "out")
    page, fetched = open_page((tmp_path / "out/report.html").as_uri()), []
    page.on("request", lambda request: fetched.append(request.url))
    page.reload()
    standings, head_to_head = page.locator("table").all()
    expect(standings.locator("tr").last).to_contain_text(NAME)
    expect(standings).to_contain_text("95% interval")
    expect(head_to_head.locator("tr")).to_have_count(4)
    expect(page.locator("li", has_text="ValueError: <b>bold</b>")).to_have_count(2)
    expect(page.locator("img, b, script")).to_have_count(0)
    log = tmp_path / "out" / page.get_by_text("What it printed").get_attribute("href")
    assert "<script>alert(2)</script>" in log.read_text()
    page.locator("li", has_text="Lost game").get_by_text("Replay").first.click()
    page.locator("#forward").click()
    expect(page.locator("#note")).to_have_text("<i>a note</i>")
    assert [url.startswith(tmp_path.as_uri()) for url in fetched] == [True, True]
