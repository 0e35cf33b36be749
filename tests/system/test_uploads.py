"""Imports by upload, in Chromium, against real web, worker and beat processes."""

import psycopg
import pytest
from playwright.sync_api import expect

from tests.scores.imports.test_workbooks import xlsx
from tests.support import browser, servers
from tests.support.live import Service
from tests.support.stack import wait_for


def choose(page, content, name="scores.csv"):
    data = content.encode() if isinstance(content, str) else content
    page.set_input_files("[name=file]", {"name": name, "mimeType": "application/octet-stream", "buffer": data})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, content, name="scores.csv"):
    choose(page, content, name)
    press(page, "Upload")


def test_an_operator_chooses_the_columns_checks_the_file_and_imports_it(service):
    board = service.make_season(policy="sum", decimals=2)
    content = "\ufeffRank;Name;Points;Date;Club\r\n1;007;12,5;2026-01-13 13:00;N\r\n2;kim;3;2026-01-13 13:05;S\r\n"
    with browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto("/admin/uploads/upload/add/")
        page.select_option("[name=target]", board.id)
        upload(page, content + "3;lee;DNF;2026-01-13 13:07;S\r\n")
        for header, choice in {"Rank": "", "Name": "player_id", "Points": "score", "Date": "finished_at"}.items():
            expect(page.get_by_label(header, exact=True)).to_have_value(choice)
        expect(page.locator("#first-rows")).to_contain_text("12,5")
        page.get_by_label("Club").select_option(label="Region")
        page.get_by_label("Time zone").select_option("Europe/Berlin")
        press(page, "Check")
        expect(page.locator("#problems")).to_contain_text("give “Score words: DNF=skip” to leave it out")
        expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)
        page.get_by_label("Score words").fill("DNF=skip")
        press(page, "Check again")
        expect(page.locator("#top-ten td:not(:empty)")).to_have_text(["1", "007", "12.50", "2", "kim", "3.00"])
        press(page, "Import")
        expect(page.get_by_role("status")).to_have_text(f"Imported 3 rows into {board.id}: 2 new, 1 skipped.")

        page.get_by_role("link", name="Import another file").click()
        rows = [["Rank", "Name", "Points", "Date", "Club"], [1, "kim", 20.25, "2026-01-20 13:00", "S"]]
        upload(page, xlsx(Notes=[["None"]], Week=rows), "week.xlsx")
        page.get_by_label("Sheet").select_option("Week")
        press(page, "Read again")
        expect(page.get_by_label("Club")).to_have_value("region")
        expect(page.get_by_label("Score words")).to_have_value("DNF=skip")
        press(page, "Check")
        expect(page.locator("#top-ten td:not(:empty)")).to_have_text(["1", "kim", "23.25", "2", "007", "12.50"])
        press(page, "Cancel the import")
        expect(page.get_by_role("status")).to_have_text("Cancelled. Nothing was written.")
    wait_for(lambda: board.get("leaderboard/top").json().get("total_players") == 2)
    assert board.ranks() == [("007", 1250, 1), ("kim", 300, 2)]
    assert board.top()[0]["achieved_at"] == "2026-01-13T12:00:00Z"
    assert board.ranks(region="S") == [("kim", 300, 1)]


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
        press(page, "Check")
        press(page, "Import")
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
