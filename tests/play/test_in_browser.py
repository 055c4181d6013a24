"""The table, replays and reports in Chromium. `open_page` also fails a test on a console error."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import W
from playwright.sync_api import expect
from sessions import RUN, SEED, finished_record, new_session, session_at, with_other_secrets

from skipbo_agents import analyse, tournament
from skipbo_agents.play_session import PlaySession
from skipbo_cli.web.payloads import session_payload
from skipbo_env import Move, Rules
from skipbo_env.files.records import read_records, write_records

PHONE = {"size": (375, 667), "phone": True}


def pile(page, place):
    return page.locator(f'[data-place="{place}"]')


def places(page, selector):
    return page.locator(selector).evaluate_all("piles => piles.map(pile => pile.dataset.place)")


@pytest.fixture
def sit(lobby, table_url, open_page):
    """Open the page at a session, and wait for the person's move."""

    def open_at(session, **options):
        page = open_page(f"{table_url}#{lobby.add(session).id}", **options)
        expect(page.locator(".prompt")).to_contain_text("Your turn")
        return page

    return open_at


def test_a_whole_game_by_clicks_with_a_reload_and_no_hidden_card_in_any_answer(
    table_url, open_page
):
    page, answers, fetched = open_page(table_url), [], []

    def record_answer(route):
        response = route.fetch(timeout=120_000)
        answers.append(response.text())
        route.fulfill(response=response)

    page.route("**/api/**", record_answer)
    page.on("request", lambda request: fetched.append(request.url))
    page.get_by_role("radio", name="3").check()
    page.get_by_role("spinbutton", name="Stock cards").fill("3")
    page.get_by_role("button", name="Deal").click()

    clicks = 0
    while page.locator(".movable, #result[open]").first.get_attribute("id") != "result":
        if clicks == 4:
            before = page.locator("#felt").inner_text()
            page.reload()
            expect(page.locator("#felt")).to_have_text(before, use_inner_text=True)
        page.locator(".playable" if page.locator(".playable").count() else ".movable").first.click()
        with page.expect_response("**/play"):
            page.locator(".target").first.click()
        expect(page.locator(".selected")).to_have_count(0)
        clicks += 1
    expect(page.locator("#review")).to_contain_text("The coach found")
    with page.expect_download() as download:
        page.locator("#keep").click()

    (record,) = read_records(download.value.path())
    assert clicks > 4
    assert (record.seed, record.rules.players, record.result.ending) == (SEED, 3, "won")
    winner = ["You", "greedy 1", "greedy 2"][record.result.winners[0]]
    expect(page.locator("#result-title")).to_have_text(f"{winner} won the round")
    assert all(url.startswith(table_url) for url in fetched)
    assert not any(str(SEED) in answer for answer in answers)
    states = [state for state in map(json.loads, answers) if "table" in state]
    assert {state["step"] for state in states} == set(range(len(record.actions) + 1))
    for state in states[:-1]:
        # What was sent is what a game with quite other hidden cards would send.
        then = PlaySession(replace(record, actions=record.actions[: state["step"]]), 0, ["greedy"])
        twin = json.loads(json.dumps(session_payload(with_other_secrets(then, seed=1))))
        assert state["last"] in [None, *twin["log"][-1:]]
        assert state == twin | {key: state[key] for key in ("id", "step", "last", "can_undo")}


def test_a_picked_card_shows_where_it_may_go_and_a_double_click_plays_once(sit):
    session = session_at(**RUN, builds=[8, 0, 8])
    page = sit(session)
    pile(page, "hand-0-3").dblclick()
    assert places(page, ".target") == ["build-0", "build-2", *(f"discard-0-{i}" for i in range(4))]
    pile(page, "build-2").dblclick()
    expect(pile(page, "build-2")).to_have_accessible_name("Build pile 3: needs 10")
    assert session.view.hand == (W, 1, 2, 9)


def test_a_stale_tab_plays_nothing_and_catches_up(sit, open_page):
    session = session_at(**RUN)
    page = sit(session)
    stale = open_page(page.url, expected="409")
    pile(stale, "hand-0-0").click()
    pile(page, "hand-0-1").click()
    pile(page, "build-0").click()
    expect(pile(page, "build-0")).to_have_accessible_name("Build pile 1: needs 2")
    pile(stale, "build-1").click()
    expect(stale.locator("#toast")).to_contain_text("another tab")
    expect(pile(stale, "build-0")).to_have_accessible_name("Build pile 1: needs 2")
    assert len(session.record.actions) == 1


def test_the_keyboard_plays_undoes_and_wins_a_round_of_a_match(sit):
    page = sit(session_at(match=True, **RUN))
    for keys, needs in (("1q", 2), ("u", 1), ("2Q", 2), ("2q", 3), ("0q", 4)):
        page.keyboard.type(keys)
        expect(pile(page, "build-0")).to_have_accessible_name(f"Build pile 1: needs {needs}")
    pile(page, "stock-0").press("Enter")
    pile(page, "build-0").press("Enter")
    expect(page.locator("#result-title")).to_have_text("You won the round")
    expect(page.locator("#result .mine")).to_have_text("You0+33")
    page.keyboard.press("Enter")
    expect(page.locator(".prompt")).to_contain_text("Your turn")
    expect(pile(page, "stock-0")).to_have_accessible_name(re.compile("30 left"))
    expect(page.locator("#score .mine")).to_have_text("You3")


def test_a_dragged_wild_shows_its_number_and_no_flying_card_is_left(sit):
    page = sit(session_at(**RUN, builds=[4]))
    page.emulate_media(reduced_motion="no-preference")
    page.get_by_role("button", name="Menu").click()
    page.get_by_label("Others play").select_option("Quickly")
    page.keyboard.press("Escape")
    pile(page, "hand-0-0").drag_to(pile(page, "build-0"))
    expect(pile(page, "build-0").locator(".wild")).to_have_text("W5")
    pile(page, "hand-0-3").drag_to(pile(page, "discard-0-2"))
    expect(page.locator("#log li")).to_have_count(2)
    expect(page.locator(".prompt")).to_contain_text("Your turn")
    expect(page.locator(".ghost")).to_have_count(0)


def test_the_hint_and_the_chance_are_the_coachs(sit):
    session = session_at(**{**RUN, "stock": [3]})  # the only good line wins at once
    page, analysis = sit(session), analyse(session.view)
    expect(page.locator("aside .chance-figure:visible")).to_have_text(f"{analysis.chance:.0%}")
    page.get_by_role("button", name="Hint").click()
    for made in range(2):
        expect(page.locator(".prompt .chip")).to_have_count(len(analysis.turns[0].moves) - made)
        page.locator(".own .hinted").click()
        page.locator(".shared .hinted").click()
    expect(page.locator("#log .chip")).to_have_count(2)
    assert session.record.actions == tuple(map(int, analysis.turns[0].moves[:2]))


def test_a_match_also_shows_the_chance_of_winning_it(sit):
    session = session_at(match=True, **RUN)
    page, chance = sit(session), analyse(session.view).match_chance
    expect(page.locator("aside [data-chance=match] .chance-figure")).to_have_text(f"{chance:.0%}")


def test_the_review_leads_to_the_mistake_on_the_table(lobby, table_url, open_page):
    record = finished_record()
    worst = analyse(record).mistakes(1)[0]
    page = open_page(f"{table_url}#{lobby.add(PlaySession(record, 1, ['greedy'])).id}")
    expect(page.locator(".mistake").first).to_contain_text(worst.reason)
    page.goto(table_url + page.locator(".mistake").first.get_attribute("href")[1:])
    expect(page.locator("#position")).to_have_text(f"{worst.fork.action} / {len(record.actions)}")
    expect(page.locator(".prompt")).to_contain_text("Better here")


def test_the_form_offers_only_what_the_table_can_have(lobby, table_url, open_page):
    page = open_page(table_url, expected="400", **PHONE)
    stock, target = (page.get_by_role("spinbutton", name=name) for name in ("Stock", "Target"))
    page.get_by_role("radio", name="A match").check()
    page.get_by_label("Scoring").select_option("winner_points")
    target.fill("0")
    page.get_by_role("radio", name="6").check()
    expect(page.get_by_label("Scoring").locator("option")).to_have_count(2)
    page.get_by_role("radio", name="One round").check()
    stock.fill("30")
    page.get_by_role("button", name="Deal").click()
    fault = page.get_by_text("use stock_size <= 22")
    expect(fault).to_be_in_viewport(ratio=1)
    stock.fill("")
    page.get_by_label("Play as partners").check()
    page.get_by_label("Your partner").select_option(label="random \N{EN DASH} very easy")
    page.get_by_text("More rules").click()
    page.get_by_label("If nobody can play").select_option("draw")
    page.get_by_role("button", name="Deal").click()
    expect(page.locator(".seat:has(.partner) .name")).to_have_text("random")
    assert lobby.games[0].session.rules == Rules(6, partners=True, blocked="draw")
    page.get_by_role("button", name="New game").click()
    expect(page.get_by_text("abandons the game")).to_be_in_viewport(ratio=1)


def test_a_preset_and_a_head_start_deal_a_table_with_only_its_own_piles(
    lobby, table_url, open_page
):
    page = open_page(table_url)
    page.get_by_label("Preset").select_option("mini")
    expect(page.get_by_role("spinbutton", name="Stock")).to_have_value("8")
    page.get_by_label("Head start: you").fill("3")
    page.get_by_role("radio", name="3").check()
    page.get_by_text("More rules").click()
    page.get_by_label("You play").select_option("second")
    page.get_by_label("Ones must be played").check()
    page.get_by_role("button", name="Deal").click()
    expect(pile(page, "stock-1")).to_have_accessible_name(re.compile("5 left"))
    assert lobby.games[0].session.rules == Rules.preset(
        "mini", 3, head_start=(0, 3, 0), forced_ones=True
    )
    assert places(page, ".own .pile, .shared .place:not(.aside) .pile") == [
        *("build-0", "build-1", "stock-1", "discard-1-0", "discard-1-1"),
        *("hand-1-0", "hand-1-1", "hand-1-2"),
    ]
    page.get_by_role("button", name="New game").click()
    expect(page.get_by_label("Head start: you")).to_have_value("3")


def test_a_forced_play_is_not_called_a_choice(sit):
    page = sit(session_at(**RUN, forced_ones=True))
    expect(page.locator(".prompt")).to_contain_text("You must play")


def test_the_first_click_on_deal_counts_after_a_number_is_corrected(table_url, open_page):
    page = open_page(table_url, size=(1024, 900))
    stock, deal = page.get_by_role("spinbutton", name="Stock"), page.locator("#deal")
    stock.fill("0")
    deal.click()
    expect(page.locator("#setup-error")).to_contain_text("Stock cards")
    stock.fill("9")
    deal.click(position={"x": 20, "y": deal.bounding_box()["height"] - 3}, delay=50)
    expect(pile(page, "stock-0")).to_have_accessible_name(re.compile("9 left"))


@pytest.mark.parametrize("noticed", [True, False], ids=["while it was away", "afterwards"])
def test_an_old_tab_takes_up_the_game_that_a_new_table_resumed(sit, lobby, noticed):
    page = sit(session_at(**RUN), expected="Failed to load")
    if noticed:
        page.context.set_offline(True)
        page.keyboard.type("1q")
        expect(page.locator("#toast")).to_contain_text("does not answer")
    resumed = lobby.deal(Rules(stock_size=7), ["greedy"], 0, False, replaces=lobby.games[0].id)
    page.context.set_offline(False) if noticed else page.keyboard.type("1q")
    expect(page).to_have_url(re.compile(resumed.id))
    expect(page.locator(".prompt")).to_contain_text("Your turn")
    expect(page.locator("#toast")).to_be_hidden()


def test_help_and_the_keys_work_before_the_first_deal(table_url, open_page):
    page = open_page(f"{table_url}#gone")
    expect(page.locator("#setup")).to_contain_text("no longer open")
    page.get_by_role("button", name="How to play").click()
    expect(page.locator("#help")).to_be_visible()
    for dialog in ("#help", "#setup"):
        page.keyboard.press("Escape")
        expect(page.locator(dialog)).to_be_hidden()
    page.keyboard.type("hupx1q")
    page.get_by_role("button", name="Choose a game").click()
    expect(page.get_by_role("button", name="Deal")).to_be_visible()


def test_a_click_on_a_discard_that_fits_or_on_a_count_never_ends_the_turn(sit):
    session = session_at(**RUN, discards=[[1], [5, 6] * 10])
    page = sit(session)
    pile(page, "hand-0-3").click()
    page.locator(".more .corner").click()
    page.get_by_role("button", name="Close").click()
    pile(page, "discard-0-0").click()
    assert places(page, ".selected") == ["discard-0-0"]
    assert session.record.actions == ()
    with page.expect_response("**/play"):
        page.get_by_role("button", name="Discard the 9 here").click()
    assert session.record.actions[0] == Move.parse("9>D1").action


def test_a_reload_keeps_a_closed_result_closed_and_the_opponents_in_the_form(sit):
    session = session_at("random", match=True, **{**RUN, "stock": [1]})
    page = sit(session)
    page.keyboard.type("0q")
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator(".own .points")).to_have_text("3 pts")
    held = []
    page.route("**/advance", lambda route: held.append(route))
    page.get_by_role("button", name="Next round").click()
    expect(page.locator(".prompt")).to_contain_text("random is playing")
    page.reload()
    expect(page.locator("#waiting")).to_contain_text("random is thinking")
    expect(page.locator("#result")).to_be_hidden()
    held[-1].continue_()
    page.unroute("**/advance")
    expect(page.locator("#waiting")).to_be_hidden()
    page.get_by_role("button", name="New game").click()
    expect(page.get_by_role("combobox", name="Opponent")).to_have_value("random")
    expect(page.get_by_role("radio", name="A match")).to_be_checked()


def test_a_player_may_give_up_while_others_move(lobby, table_url, open_page):
    page = open_page(f"{table_url}#{lobby.add(new_session(seat=5, players=6)).id}")
    page.once("dialog", lambda question: question.accept())
    expect(page.locator(".seat")).to_have_count(6)
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Give up").click()
    expect(page.locator("#result-title")).to_have_text("You forfeited the round")
    expect(page.locator("#review")).to_have_text("The coach found no mistakes.")


def test_an_empty_hand_passes(sit):
    page = sit(session_at(rest="buried"))
    page.get_by_role("button", name="Pass").click()
    expect(page.locator("#result-title")).to_have_text("Nobody could play: it is a draw")


@pytest.mark.parametrize("players", [2, 3, 4, 6])
def test_every_pile_is_on_the_screen_and_overlaps_no_other(sit, players):
    deep = [[card, card + 1] * 5 for card in (1, 3, 5, 7)]
    others = {
        seat: {"hand": [8 + seat % 4] * 5, "discards": [[W] * 3]} for seat in range(1, players)
    }
    page = sit(session_at(match=True, players=players, hand=[1] * 5, discards=deep, seats=others))
    for width, height in ((1280, 650), (820, 1100), (360, 640), (800, 370)):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        boxes = page.locator(".pile:not(.hand *) > :last-child, .own .hand .card").evaluate_all(
            "cards => cards.map(card => card.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) == 5 * players + 11
        for index, a in enumerate(boxes):
            assert 0 <= a["left"] <= a["right"] - 20 <= width - 20
            assert 0 <= a["top"] < a["bottom"] <= height
            for b in boxes[:index]:
                across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                assert min(across, down) <= 0, (width, height, a, b)


def test_a_phone_plays_a_partners_card_by_touch_and_opens_a_deep_pile(sit):
    seats = {3: {"stock": [7, 1]}, 1: {"discards": [[5, 6] * 10]}}
    session = session_at(players=6, partners=True, hand=[9], seats=seats)
    page = sit(session, **PHONE)
    assert pile(page, "stock-3").bounding_box()["width"] >= 40
    expect(page.locator(".team:visible")).to_have_count(5)
    expect(page.locator(".caption:visible", has_text="D1")).to_have_count(2)
    pile(page, "stock-3").tap()
    pile(page, "build-1").tap()
    expect(pile(page, "stock-3")).to_have_accessible_name("Stock: 7, 1 left")
    assert session.record.actions == (Move.parse("PS>B2").action,)
    pile(page, "discard-1-0").tap()
    expect(page.locator(".spread .face")).to_have_text(["5", "6"] * 10)


def test_on_a_phone_a_tap_under_a_count_opens_the_pile_and_a_cut_hint_says_so(sit):
    session = session_at(hand=[1, 2, 3, 4, 9], stock=[12, 6], discards=[[5], [7, 8] * 10])
    page = sit(session, **{**PHONE, "size": (320, 640)})
    pile(page, "hand-0-4").tap()
    count = page.locator(".more .corner").bounding_box()
    page.touchscreen.tap(count["x"] + 10, count["y"] + count["height"] + 12)
    page.get_by_role("button", name="Close").tap()
    assert session.record.actions == ()
    page.get_by_role("button", name="Hint").tap()
    prompt = page.locator(".prompt")
    expect(prompt.locator(".chip")).to_have_count(4)
    assert prompt.evaluate("box => box.scrollHeight <= box.clientHeight + 1")
    expect(prompt).to_have_css("text-overflow", "ellipsis")


@pytest.fixture
def open_replay(skipbo, open_page):
    def open_one(record, *options, **browsing):
        write_records("game.jsonl", [record])
        assert skipbo("replay", "game.jsonl", "--out", "game.html", *options).status == 0
        return open_page(Path("game.html").absolute().as_uri(), offline=True, **browsing)

    return open_one


def test_the_replay_page_shows_every_position_from_any_seat(open_replay):
    record = finished_record(players=3, visible_discards="top")
    page, game = open_replay(record, "--no-coach", "--seat", 1), record.start()

    def cards(place):
        return pile(page, place).get_attribute("aria-label").split(": ")[1].split(", ")

    def names(cards):
        return [{None: "face down", W: "wild"}.get(card, str(card)) for card in cards] or ["empty"]

    for played, action in enumerate(record.actions, 1):
        game.step(action)
        if played % 25 == 0:
            page.locator("#slider").fill(str(played))
            for seat in range(3):
                assert cards(f"discard-{seat}-0") == names(game.view(1).discards[seat][0][::-1])
    page.keyboard.press("End")
    expect(page.locator(".prompt")).to_contain_text(f"seat {game.winners[0]} won the round")
    page.keyboard.press("Home")
    expect(page.locator(".hand .back")).to_have_count(5)
    page.get_by_label("All hands").check()
    expect(page.locator(".hand .back")).to_have_count(0)
    page.locator("#seat").select_option("seat 0")
    hand = ["W" if card == W else str(card) for card in record.start().view(0).hand]
    expect(page.locator(".own .hand .corner")).to_have_text(hand)
    page.locator("#toggle").click()
    expect(page.locator("#position")).not_to_have_text(re.compile("^0 /"))


def test_the_replay_page_marks_mistakes_and_keeps_names_as_text(open_replay):
    names = ["</script><i>$data</i>", "<img src=x onerror=a()>"]
    record = finished_record(names, match=True, target=4)
    page, mistakes = open_replay(record), analyse(record).mistakes(0)
    expect(page.locator(".name")).to_have_text(names[::-1])
    expect(page.locator("img, .name *")).to_have_count(0)
    expect(page.locator("#marks button")).to_have_count(len(mistakes))
    page.locator(".mistake").first.click()
    expect(page.locator("#position")).to_contain_text(f"{mistakes[0].fork.action} /")
    expect(page.locator(".hinted")).to_have_count(2)
    expect(page.locator("#match-chance")).to_be_visible()


def test_a_replay_follows_its_address_and_starts_each_round_without_a_chance(open_replay):
    record = finished_record(match=True, target=8)
    second = next(turn for turn in analyse(record).turns if turn.round == 1)
    page, start = open_replay(record), second.first_action
    page.goto(f"{page.url.partition('#')[0]}#seat={1 - second.seat}&move={start}")
    expect(page.locator("#position")).to_contain_text(f"{start} /")
    expect(page.locator("#chance")).to_have_text("\N{EN DASH}")
    page.keyboard.press("ArrowRight")
    page.locator("#seat").select_option(str(second.seat))
    page.wait_for_url(f"**/*#seat={second.seat}&move={start + 1}")
    page.reload()
    expect(page.locator("#position")).to_contain_text(f"{start + 1} /")
    expect(page.locator("#chance")).to_have_text(f"{second.chance:.0%}")


def test_a_replay_on_a_phone_shows_the_move_number_and_six_whole_names(open_replay):
    record = finished_record(["champion-v2(level=2)", "champion-v2"] * 3, players=6)
    page = open_replay(record, "--no-coach", "--moves", "0-1", **PHONE)
    expect(page.locator("#position")).to_be_in_viewport(ratio=1)
    is_cut = "name.scrollWidth > name.clientWidth || name.scrollHeight > name.clientHeight + 2"
    assert page.locator(".name").evaluate_all(f"all => all.map(name => {is_cut})") == [False] * 6


def test_the_replay_page_shows_a_moves_note_as_text(open_replay):
    note = "</script><img src=x onerror=a()>\n\n$data"
    page = open_replay(replace(finished_record(), notes={"moves": {"0": note}}), "--no-coach")
    page.keyboard.press("ArrowRight")
    assert page.locator("#note").inner_text() == note
    page.keyboard.press("ArrowRight")
    expect(page.locator("#note")).to_be_empty()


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
