"""What only a browser shows about the correction form: its hidden fields, and the Back button."""

from playwright.sync_api import expect

from tests.config.admin.test_board_pages import BOARDS, race
from tests.support import browser
from tests.support.live import LiveBoard
from tests.system.test_admin import press, sees


def test_a_hidden_invalid_field_does_not_stop_a_preview_and_back_sends_nothing_again(service):
    season = LiveBoard.create(service.api)
    season.fill({"bot": 9})
    with browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto(f"/admin/season/{season.id}/correct/?kind=set_score&id=bot")
        page.get_by_label("Score", exact=True).fill("1.5")
        page.get_by_label("Ban", exact=True).check()
        page.get_by_label("Reason").fill("A bot.")
        press(page, "Preview")
        press(page, "Apply 1 correction")
        sees(page, ".notice", "1 correction recorded")
        reply = page.go_back()
        assert reply.request.method == "GET"
        expect(page.locator("#correct")).to_be_visible()


def test_a_match_is_revoked_from_the_players_page_and_a_typed_board_brings_its_tiebreakers(service):
    season = LiveBoard.create(service.api, boards=BOARDS)
    race(season, "mia", 283_000, "m1")
    season.send("mia", 1, board_id="wins", event_id="m1")
    with browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto(f"/admin/season/{season.id}/player/?id=mia")
        page.get_by_label("Tick m1 on wins").check()
        press(page, "Revoke their matches on every board")
        page.get_by_label("Reason").fill("A shortcut.")
        press(page, "Preview")
        press(page, "Apply 2 corrections")
        sees(page, ".notice", "2 corrections recorded")
        page.goto(f"/admin/season/{season.id}/correct/?kind=set_score&id=mia")
        page.get_by_label("Score", exact=True).fill("1:02.5")
        page.get_by_label("Board", exact=True).fill("track-1")
        page.get_by_label("Tie-breaker: lap").fill("3")
        page.get_by_label("Reason").fill("From the replay.")
        press(page, "Preview")
        sees(page, "#changes", "1:02.500")
