"""The admin's six tasks, in Chromium, against the real web server and workers."""

import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.client import ok, unique
from tests.support.live import LiveBoard
from tests.support.stack import wait_for

SCRIPT = "<script>alert(1)"
HERO = "Kim#1234"


@pytest.fixture(scope="module")
def logins(service):
    return [browser.add_login(service, role) for role in ("Support", "Operator", "Operator")]


def press(page, name, role="button"):
    page.locator(".rankbook").get_by_role(role, name=name, exact=True).first.click()


def follow(page, name):
    press(page, name, "link")


def sees(page, where, text):
    expect(page.locator(where).first).to_contain_text(text, use_inner_text=True)


def find(page, player):
    page.get_by_label("Find a player").fill(player)
    page.keyboard.press("Enter")
    expect(page.locator("#standing")).to_be_visible()


def create(operator, service):
    season = LiveBoard(service.api, unique())
    follow(operator, "New season")
    operator.get_by_label("Season id", exact=True).fill(season.id)
    operator.get_by_label("Name", exact=True).fill(SCRIPT)
    operator.get_by_label("Grace period").fill("0")
    operator.get_by_label("Make the final").select_option("manual")
    for name, rank in [("gold", 1), ("mistake", 2), ("silver", 3)]:
        operator.get_by_label("Tier name").last.fill(name)
        operator.get_by_label("Up to rank").last.fill(str(rank))
        press(operator, "Add a tier")
    operator.get_by_label("Remove this tier").nth(1).click()
    press(operator, "Save")
    sees(operator, ".heading", SCRIPT)
    assert [tier["name"] for tier in ok(season.get(""))["tiers"]] == ["gold", "silver"]
    return season


def play(season):
    """Gives a time at which the hero was third."""
    season.send("auth0|7", 10)
    season.fill({"玩家": 900, "[x]y": 800, HERO: 700, **{f"bot-{number}": number for number in range(300)}})
    third_at = (datetime.now(UTC) + timedelta(seconds=1)).replace(microsecond=0)
    wait_for(lambda: datetime.now(UTC) > third_at)
    season.send("auth0|7", 999, event_id=SCRIPT)
    season.publish()
    return third_at


def ban_a_pasted_list(operator, season):
    follow(operator, "Correct scores")
    operator.get_by_role("textbox", name="Players").fill(
        "".join(f"bot-{n} \r\n\r\n" for n in range(300)) + "bot-7\nnobody"
    )
    press(operator, "Preview")
    assert operator.get_by_label("Reason").evaluate("field => field.validity.valueMissing")
    operator.get_by_label("Reason").fill("A bot farm.")
    press(operator, "Preview")
    sees(operator, ".rankbook h3", "300 corrections, 1 left out, 1 repeated line ignored")
    sees(operator, "#changes", "bot-299 Ban 299 unranked")
    press(operator, "Change")
    expect(operator.get_by_label("Reason")).to_have_value("A bot farm.")
    press(operator, "Preview")
    assert len(season.top()) == 304
    operator.get_by_role("button", name="Apply 300 corrections").dblclick()
    sees(operator, ".tiles", "Players 4 ")
    assert [entry["kind"] for entry in ok(season.audit("players/bot-7/history"))["entries"]] == ["result", "ban"]


def close_and_pay(operator, season):
    follow(operator, "Close season")
    sees(operator, ".notice", "until an operator finalizes it")
    press(operator, "Close the season")
    sees(operator, ".steps .current", "Operator's review")
    follow(operator, "Finalize")
    press(operator, "Finalize the season")
    sees(operator, "#checks", "Passed Close")
    sees(operator, "#checks", "Shard checksums")
    follow(operator, "Revision 1")
    operator.get_by_label("Reference").fill("rewards-1")
    press(operator, "Record a payout")
    with operator.expect_download() as download:
        follow(operator, "Download CSV")
    assert hashlib.sha256(download.value.path().read_bytes()).hexdigest() == season.finals()[0]["sha256"]


def explain_the_missing_reward(page, season, third_at):
    page.goto(f"/admin/season/{season.id}/")
    find(page, HERO)
    sees(page, "#standing", "silver, needs rank 3 or better in this season. This player is at rank 4")
    sees(page, "#revisions", "Revision 1 Paid 4 700")
    page.get_by_label("Time (UTC)").fill(f"{third_at:%Y-%m-%dT%H:%M:%S}".removesuffix(":00"))
    press(page, "Show the rank")
    sees(page, "#then", "Rank 3 of 304, with 700 silver")


def dispute(support):
    find(support, "auth0|7")
    expect(support.get_by_role("link", name="Ban")).to_have_count(0)
    support.get_by_label(f"Tick {SCRIPT}").check()
    press(support, "Dispute ticked results")
    support.get_by_label("Reason").fill(f"{SCRIPT}</script>")
    support.get_by_label("Evidence").fill("javascript:alert(1)")
    support.get_by_role("button", name="Open the dispute").dblclick()
    sees(support, ".facts", f"{SCRIPT}</script>")
    expect(support.get_by_role("link", name="javascript:")).to_have_count(0)


def uphold_and_approve(operator, second):
    operator.goto("/admin/")
    operator.locator("#waiting").get_by_text("Dispute on auth0|7").click()
    follow(operator, "Uphold")
    press(operator, "Preview")
    sees(operator, "#changes", "999 10")
    press(operator, "Ask a second operator")
    sees(operator, ".rankbook", "another operator must approve")
    second.goto("/admin/")
    second.locator("#waiting").get_by_text("Approval").click()
    second.get_by_role("button", name="Approve and amend the final").dblclick()
    sees(second, ".heading", "Approved")


def compare_and_audit(page, season, approver):
    page.goto(f"/admin/season/{season.id}/")
    follow(page, "Compare revisions")
    sees(page, "#pair", "Revision 1 Paid")
    for change in (f"{HERO} Gains – → silver 4 → 3", "auth0|7 Loses gold → – 1 → 4", "玩家 Rises silver → gold"):
        sees(page, "#changes", change)
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_label("Season").select_option(season.id)
    page.get_by_label("Player", exact=True).fill("auth0|7")
    page.get_by_label("Actor").fill(approver)
    page.get_by_label("From (UTC)").fill("2020-01-01T00:00")
    press(page, "Filter")
    expect(page.locator("#trail .badge")).to_have_text(["correction.revoke", "approval.approved"])
    page.get_by_label("Before (UTC)").fill("2020-01-02T00:00")
    press(page, "Filter")
    sees(page, "#trail", "Nothing matches")


def test_support_and_two_operators_take_a_season_through_its_whole_life(service, logins):
    with (
        browser.chromium() as chromium,
        browser.tab(chromium, service.url, tolerate=["status of 403"]) as support,
        browser.tab(chromium, service.url) as operator,
        browser.tab(chromium, service.url) as second,
    ):
        for page, name in zip((support, operator, second), logins, strict=True):
            browser.log_in(page, name)
        second.goto("about:blank")
        season = create(operator, service)
        third_at = play(season)
        sees(support, f"#seasons tr:has-text('{season.id}')", "Open 304 Up to date")
        support.goto(f"/admin/season/{season.id}/")
        for page in (operator, support):
            sees(page, "#top", "1 auth0|7 999 gold")
            expect(page.locator(".bars i").first).to_be_visible()
        expect(support.get_by_role("link", name="Close season")).to_have_count(0)
        for task in ("close", "correct"):
            assert support.goto(f"/admin/season/{season.id}/{task}/").status == 403
        ban_a_pasted_list(operator, season)
        close_and_pay(operator, season)
        for page in (operator, support):
            explain_the_missing_reward(page, season, third_at)
        dispute(support)
        uphold_and_approve(operator, second)
        for page in (operator, support):
            compare_and_audit(page, season, approver=logins[2])


def test_an_operator_revokes_from_a_players_page_then_rebuilds_and_checks(service, logins):
    season = service.make_season()
    season.send("mia", 10)
    season.send("mia", 90, event_id="hack")
    with browser.page(service.url) as operator:
        browser.log_in(operator, logins[1])
        operator.goto(f"/admin/season/{season.id}/")
        find(operator, "mia")
        follow(operator, "Ban")
        operator.get_by_label("Reason").fill("A second thought follows.")
        press(operator, "Preview")
        press(operator, "Change")
        follow(operator, "Cancel")
        operator.get_by_label("Tick hack").check()
        press(operator, "Revoke ticked results")
        operator.get_by_label("Reason").fill("A speed hack.")
        press(operator, "Preview")
        press(operator, "Apply 1 correction")
        sees(operator, "#history", "Result Revoked")
        sees(operator, "#standing", "Rank 1 of 1 Score 10")
        operator.goto(f"/admin/season/{season.id}/")
        for job, outcome in [("Rebuild the index", "Passed Rebuild"), ("Run the checks", "Passed Asked for")]:
            follow(operator, job)
            press(operator, job)
            sees(operator, "#checks", outcome)
