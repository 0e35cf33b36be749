from tests.support import browser
from tests.support.client import unique


def test_a_long_season_name_leaves_homes_columns_on_the_screen(service):
    season = service.make_season(season_id=unique().ljust(64, "x"), name="W" * 200)
    with browser.page(service.url, viewport={"width": 1280, "height": 900}) as page:
        browser.log_in(page, browser.add_login(service, "Support"))
        last_cell = page.locator("#seasons tr", has_text=season.id).locator("td").last
        assert last_cell.evaluate("cell => cell.getBoundingClientRect().right <= innerWidth")
