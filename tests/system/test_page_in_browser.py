"""The board page in Chromium, against real workers."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.client import ok, unique
from tests.support.stack import wait_for

MOST = 2**53 - 1
MARKUP = '<img src=x onerror=alert(1)>"&amp;'
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def season(service):
    """Forty players: `season.players[0]` leads with 1,000, and each has 10 less than the one before."""
    season = service.make_season(public=True, max_score=MOST, tiers=[{"name": "gold", "top_percent": 80}])
    season.players = [unique("p") for _ in range(40)]
    season.address = f"/boards/{season.id}/"
    profiles = [
        {"player_id": player, "display_name": f"Player {n:02}", "region": "BR" if n % 2 else "DE"}
        for n, player in enumerate(season.players)
    ]
    ok(service.api.post("/internal/v1/players:batchUpsert", json={"players": profiles}))
    season.fill({player: 1000 - 10 * n for n, player in enumerate(season.players)})
    return season


def row(page, player):
    return page.locator(f'[data-player="{player}"]')


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_player_finds_themselves_and_their_region_by_keyboard(chromium, service, season, viewport):
    with browser.tab(chromium, service.url, viewport=viewport) as page:
        page.goto(season.address)
        expect(page.locator("#pause")).to_be_visible()
        assert fits(page)
        for _ in range(3):
            page.keyboard.press("Tab")
        page.keyboard.type("player 31\n")
        expect(page.locator("#table")).to_contain_text(season.players[31])
        row(page, season.players[31]).get_by_role("link").press("Enter")
        expect(page.locator("#player")).to_contain_text(re.compile(r"Player 31.*gold.*#32.*690.*Top 80%", re.S))
        expect(page.locator("#player")).to_be_in_viewport()
        expect(page.locator("tr[aria-current]")).to_contain_text("Player 31")
        assert (page.locator("[data-player]").count(), page.locator(".chart .marked").count()) == (11, 1)
        assert fits(page)

        page.wait_for_load_state()
        for _ in range(5):
            page.keyboard.press("Tab")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".facts")).to_contain_text("20 players in BR")
        expect(page.locator("#region")).to_be_focused()
        expect(page.locator("#player")).to_contain_text(re.compile(r"Player 31.*Rank in BR#16.*World rank#32", re.S))
        page.keyboard.press("ArrowDown")
        expect(page.locator("#outsider")).to_contain_text("Player 31 is not ranked in DE")
        page.keyboard.press("Home")
        expect(page.locator("#player")).to_contain_text(re.compile(r"Player 31.*Rank#32", re.S))


def test_a_visitor_goes_from_the_front_page_to_any_place_and_reads_whole_tiers_on_a_phone(chromium, service, season):
    tier = "Grandmaster of the Northern Realms"
    ok(season.edit(tiers=[{"name": tier, "top_percent": 100}]))
    season.fill({season.players[0]: 99_999_999})
    uncut = "tiers => tiers.length > 3 && tiers.every(tier => tier.scrollWidth <= tier.clientWidth)"
    with browser.tab(chromium, service.url, viewport=PHONE) as page:
        page.goto("/")
        page.get_by_role("link", name=season.id).click()
        expect(row(page, season.players[5]).get_by_text(tier).first).to_be_visible()
        assert page.locator(".tier:visible").evaluate_all(uncut) and fits(page)
        page.click("#next")
        expect(page.locator("#shown")).to_have_text("26 to 40 of 40")
        page.get_by_label("Go to position").fill("33")
        page.click("#go")
        expect(page.locator("[data-player]").first).to_have_attribute("data-rank", "33")
        page.click("#previous")
        expect(page.locator("#shown")).to_have_text("8 to 32 of 40")


def test_an_amended_final_leads_to_its_changes_on_a_phone(chromium, service, season):
    season.close()
    season.correct("ban", season.players[0])
    with browser.tab(chromium, service.url, viewport=PHONE) as page:
        wait_for(lambda: "See what changed" in page.goto(season.address).text())
        expect(page.locator("#amendment")).not_to_be_in_viewport()
        page.get_by_role("link", name="See what changed").click()
        expect(page.locator("#amendment")).to_be_in_viewport()


def test_a_player_climbs_from_one_zone_of_their_cohort_to_the_other_on_a_phone(chromium, service):
    league = {"divisions": ["low", MARKUP + "w" * 80, "high"], "cohort_size": 4, "promote": 1, "relegate": 1}
    season = service.make_season(public=True, league=league)
    for player in "abc":
        season.correct("set_division", player, division=league["divisions"][1])
    season.fill({"a": 3, "b": 2, "c": 1})
    with browser.tab(chromium, service.url, viewport=PHONE) as page:
        page.goto(f"/boards/{season.id}/?player=c")
        expect(page.locator("#zone-down [aria-current]")).to_be_visible()
        assert fits(page)
        season.fill({"c": 4})
        expect(page.locator("#zone-up [aria-current]")).to_be_visible()
        expect(page.locator("#own-move")).to_have_text("1st of 3, in the promotion zone")
        expect(page.locator("#zone-down [data-player]")).to_have_attribute("data-player", "b")


def test_live_updates_leave_focus_scroll_and_typing_alone(chromium, service, season):
    climber, last = season.players[12], season.players[39]
    with browser.tab(chromium, service.url, viewport=DESKTOP) as page:
        page.goto(season.address)
        page.fill("#q", "half a na")
        page.click("summary")
        link = row(page, climber).get_by_role("link")
        link.focus()
        page.evaluate("scrollTo(0, 450)")
        page.evaluate("window.blurs = 0; addEventListener('focusout', () => blurs++)")

        season.fill({climber: 965, last: 2000})
        expect(row(page, climber)).to_have_attribute("data-rank", "6")
        expect(link).to_be_focused()
        assert page.evaluate("[scrollY, blurs]") == [450, 0]
        shown = page.locator("[data-player]").evaluate_all("rows => rows.map(row => row.dataset.player)")
        assert shown == [player for player, *_ in season.ranks()[:25]]

        season.fill({climber: 3000})
        expect(row(page, climber)).to_have_attribute("data-rank", "1")
        expect(link).to_be_focused()
        assert page.evaluate("[scrollY, q.value, bands.open]") == [450, "half a na", True]

        page.locator("#more").press("Enter")
        expect(page.locator("[data-player]")).to_have_count(40)
        expect(page.locator("[data-player] a").nth(25)).to_be_focused()


def test_the_page_says_when_it_is_not_live_and_then_catches_up(chromium, service, season):
    with browser.tab(chromium, service.url, tolerate=("status of 503",)) as page:
        page.goto(season.address)
        page.route(f"**{season.address}", lambda route: route.fulfill(status=503))
        expect(page.locator("#held")).to_have_text("Reconnecting")
        expect(page.locator("#held")).to_be_visible()
        expect(page.locator(".state.live")).to_be_hidden()
        assert page.locator("[data-player]").count() == 25
        page.unroute_all()
        expect(page.locator("#held")).to_be_hidden()

        page.click("#pause")
        season.close()
        expect(page.locator("#held")).to_have_text("Paused")
        assert page.locator("#final").count() == 0
        page.click("#pause")
        expect(page.locator("#state")).to_have_text("Final")
        expect(page.locator("#download")).to_be_visible()


def test_names_stay_text_and_the_longest_values_fit_a_phone(chromium, service, season):
    marked, pictured, broken, long = season.players[:4]
    profiles = [
        {"player_id": marked, "display_name": MARKUP},
        {"player_id": pictured, "avatar_url": f"{service.url}/static/boards/icon.svg"},
        {"player_id": broken, "avatar_url": f'{service.url}/static/none.png"onerror="alert(1)'},
        {"player_id": long, "display_name": "W" * 128},
    ]
    with browser.tab(chromium, service.url, viewport=PHONE, tolerate=("status of 404",)) as page:
        page.goto(season.address)
        ok(service.api.post("/internal/v1/players:batchUpsert", json={"players": profiles}))
        ok(season.edit(name=MARKUP * 5))
        season.fill({player: MOST - n for n, player in enumerate(season.players[:4])})
        expect(row(page, long).locator(".score")).to_have_text("9,007,199,254,740,988")
        expect(row(page, marked).locator(".name")).to_have_text(MARKUP)
        expect(page.locator("h1")).to_have_text(MARKUP * 5)
        expect(row(page, pictured).locator("img")).to_be_visible()
        expect(row(page, broken).locator("img")).to_be_hidden()
        assert page.locator("img").count() == 2
        assert fits(page) and page.evaluate("table.offsetWidth <= list.offsetWidth")
        row(page, long).get_by_role("link").click()
        expect(page.locator("#player-name")).to_have_text("W" * 128)
        assert fits(page)


def test_the_page_works_without_javascript(chromium, service, season):
    with browser.tab(chromium, service.url, java_script_enabled=False) as page:
        page.goto(season.address)
        page.select_option("#region", "DE")
        page.get_by_role("button", name="Show").click()
        expect(page.locator(".facts")).to_contain_text("20 players in DE")
        page.fill("#q", "Player 0")
        page.click("#find")
        expect(page.locator("[data-player]")).to_have_count(5)


def test_a_visitor_picks_a_board_and_stays_on_it(chromium, service):
    rules = {"board_id": "track-*", "format": "duration", "tiebreakers": [{"name": "lap"}], "show_metadata": True}
    season = service.make_season(public=True, boards=[rules])

    def drive(player, track):
        run = {"tiebreakers": {"lap": MOST}, "metadata": {"car": MARKUP * 9}}
        season.send(player, 283, board_id=f"track-{track}", region="DE", **run)
        season.publish()

    drive("mia", "monza")
    drive("zed", "spa")
    with browser.tab(chromium, service.url, viewport=PHONE) as page:
        page.goto(f"/boards/{season.id}/?boards=")
        page.click("#chosen")
        drive("abe", "austin")  # It now comes first, so a new visitor would land there.
        expect(page.locator("#choice-track-austin")).to_be_attached()
        expect(page.locator("#choices")).to_be_hidden()
        expect(row(page, "mia")).to_contain_text("4:43")
        page.select_option("#region", "DE")
        expect(page.locator("#header")).to_contain_text("1 player in DE")
        expect(row(page, "mia")).to_contain_text(MARKUP)
        assert fits(page)

    with browser.tab(chromium, service.url, viewport=DESKTOP, java_script_enabled=False) as page:
        page.goto(f"/boards/{season.id}/")
        page.click("#chosen")
        page.fill("#boards", "SPA")
        page.click("#find-board")
        expect(page.locator("#choices li")).to_have_count(1)
        page.click("#choices a")
        expect(row(page, "zed")).to_contain_text("4:43")
