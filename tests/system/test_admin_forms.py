"""What only a browser shows about the correction form: its hidden fields, and the Back button."""

from playwright.sync_api import expect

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
