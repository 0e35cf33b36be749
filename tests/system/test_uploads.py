"""Imports by upload, in Chromium, against real web, worker and beat processes."""

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support.live import Service
from tests.support.stack import wait_for


def choose(page, content):
    page.set_input_files("[name=file]", {"name": "scores.csv", "mimeType": "text/csv", "buffer": content.encode()})


def upload(page, content):
    choose(page, content)
    expect(page.locator("[name=match_id]")).to_be_empty()
    page.get_by_role("button", name="Upload", exact=True).click()


def test_an_operator_settles_an_ambiguous_file_and_imports_it(service):
    board = service.make_season()
    content = "\ufeffPlayer ID;Score;Finished at;Level\r\n007;1200;2026-01-13 13:00;4\r\nkim;35;2026-01-13 13:05;2\r\n"
    with browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto("/admin/uploads/upload/add/")
        page.select_option("[name=target]", board.id)
        upload(page, content)
        expect(page.locator("#problems")).to_contain_text("Line 2: finished_at '2026-01-13 13:00' has no offset")
        page.get_by_role("link", name="Upload with these options").click()
        page.select_option("[name=timezone]", "Europe/Berlin")
        upload(page, content)
        expect(page.get_by_role("status")).to_have_text(f"Imported 2 rows into {board.id}: 2 new.")
    wait_for(lambda: board.get("leaderboard/top").json().get("total_players") == 2)
    assert board.ranks() == [("007", 1200, 1), ("kim", 35, 2)]
    assert board.top()[0]["achieved_at"] == "2026-01-13T12:00:00Z"


@pytest.mark.faults
def test_too_large_a_file_is_not_sent_and_an_import_outlives_its_worker(postgres_server, tmp_path):
    database, rows = postgres_server.create_database("uploads"), 70_000
    env = {"RANKBOOK_MAX_UPLOAD_BYTES": str(2**20), "TMPDIR": str(tmp_path)}

    def entries():
        with psycopg.connect(database) as connection:
            return connection.execute("SELECT count(*) FROM scores_entry").fetchone()[0]

    with servers.redis() as redis, Service(database, redis.url, env) as service, browser.page(service.url) as page:
        board = service.make_season(policy="sum")
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto(f"/admin/uploads/upload/add/?target={board.id}")
        choose(page, "x" * 2**20)
        assert "rankbook import_scores" in page.eval_on_selector("[name=file]", "input => input.validationMessage")

        upload(page, "player_id,score\n" + "".join(f"p{n % 7},3\n" for n in range(rows)))
        wait_for(lambda: entries() > rows // 4)
        service.kill("jobs")
        assert entries() < rows
        expect(page.get_by_role("heading", name="Writing")).to_be_visible()
        service.start("jobs")
        expect(page.get_by_role("status")).to_contain_text("already recorded")
        expect(page.get_by_text("interrupted and begun again")).to_be_visible()
        assert entries() == rows
        wait_for(lambda: board.ranks() == [(f"p{n}", 3 * rows // 7, 1) for n in range(7)])
    assert not list(tmp_path.glob("rankbook-upload-*"))
