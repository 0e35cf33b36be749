import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import jsonschema_rs
import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support.client import ok
from tests.support.live import Service
from tests.support.stack import clean_environment, wait_for

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.fixture(scope="module")
def document(anonymous):
    return ok(anonymous.get("/openapi.json"))


def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


def test_the_schema_is_valid_openapi_and_describes_every_view(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")


def test_every_example_fits_its_schema_and_every_body_has_one(document):
    pairs = [
        (field, example)
        for component in document["components"]["schemas"].values()
        for field in component.get("properties", {}).values()
        for example in field.get("examples", [])
    ]
    for operation in operations(document):
        sent = list(operation.get("requestBody", {}).get("content", {}).values())
        assert all("examples" in media for media in sent), operation["operationId"]
        answered = [media for reply in operation["responses"].values() for media in reply.get("content", {}).values()]
        pairs += [(m["schema"], e["value"]) for m in sent + answered for e in m.get("examples", {}).values()]
    assert len(pairs) > 500
    for schema, example in pairs:
        jsonschema_rs.validate({**schema, "components": document["components"]}, example, validate_formats=True)


def test_the_docs_page_reads_a_board_with_a_key_and_loads_nothing_from_elsewhere(service):
    season = service.make_season()
    season.fill({"docs-reader": 77})
    with browser.page(service.url) as page:
        page.goto("/docs/")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill(service.key)
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".btn-done").click()
        page.get_by_text("The board, from the top").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_placeholder("season_id").fill(season.id)
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("docs-reader")


def populate(service):
    """Ids by operation: an open, an amended and a closing season, a series, and seasons to spoil."""
    players = [{"player_id": name, "score": n % 3, "region": "DE"} for n, name in enumerate(["mia", "zed", "é 1", "7"])]
    rules = {"tiers": [{"name": "gold", "max_rank": 1}], "public": True}
    league = {"divisions": ["bronze", "silver"], "cohort_size": 3, "promote": 1, "relegate": 1}
    live = service.make_season(league=league, **rules)
    final = service.make_season(ties="first_to_reach", **rules)
    closing = service.make_season(late_policy="review", finalize="manual", grace_seconds=0)
    for season in (live, final, closing):
        season.send_batch([{**player, "event_id": "match-8841"} for player in players])
        season.correct("set_score", "zed", score=9, correction_id="known")
    final.close()
    final.correct("ban", "zed")
    wait_for(lambda: len(final.finals()) == 2)
    ok(final.post("finals/1/payouts", {"reference": "rewards-2027-01"}), 201)
    ok(closing.post(":close"), 202)
    closing.send_batch(players * 10)
    ok(service.api.post("/internal/v1/series", json={"series_id": "daily", "cron": "daily"}), 201)
    ok(service.api.post("/internal/v1/series", json={"series_id": "stopped", "cron": "monthly"}), 201)
    ok(service.api.patch("/internal/v1/series/stopped", json={"active": False}))
    ok(service.api.post("/internal/v1/series", json={"series_id": "doomed", "cron": "monthly"}), 201)
    scheduled = ok(service.api.get("/v1/seasons/stopped"))["next_season_id"]
    live.publish()
    finals = ("get_final_changes", "get_final_standings", "get_final_csv", "record_payout", "void_payout")
    return {
        "any": {
            "season_id": [live.id, live.id, final.id, closing.id, "daily"],
            "series_id": ["daily"],
            "player_id": ["mia", "zed", "7", "unranked"],
            "correction_id": ["known"],
            "revision": [1, 2],
            "held_id": [held["id"] for held in ok(closing.audit("held"))["held"]],
        },
        **{name: {"season_id": [final.id]} for name in finals},
        **{name: {"season_id": [closing.id]} for name in ("accept_held", "reject_held")},
        **{name: {"season_id": [service.make_season().id]} for name in ("edit_season", "close_season")},
        **{name: {"player_id": ["7", "unranked"]} for name in ("ban_player", "unban_player", "erase_player")},
        "delete_season": {"season_id": [service.make_season().id, final.id]},
        "delete_series": {"series_id": ["doomed"]},
        "create_player_token": {"seasons": [live.id, "daily"]},
        "cancel_season": {"season_id": [scheduled]},
        "finalize_season": {"season_id": [final.id, live.id]},
    }


@pytest.mark.faults
@pytest.mark.timeout(1200)
def test_generated_requests_reach_every_operation_and_get_no_500_and_no_reply_outside_the_schema(
    postgres_server, tmp_path
):
    with servers.redis() as redis, Service(postgres_server.create_database("fuzzing"), redis.url) as service:
        known = {"KNOWN_IDS": json.dumps(populate(service)), "SCHEMATHESIS_HOOKS": "tests.config.http.fuzzing_hooks"}
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *(f"--header=Authorization: Bearer {service.key}", f"--checks={CHECKS}", "--seed=1", "--max-examples=30"),
            *("--phases=examples,coverage,fuzzing", "--generation-database=none", "--suppress-health-check=all"),
            *("--request-timeout=60", "--no-shrink", "--continue-on-failure"),
        ]
        finished = subprocess.run(command, cwd=tmp_path, env={**clean_environment(), **known}, check=False)
        assert finished.returncode == 0
        statuses = Counter(tuple(line.split()) for line in (tmp_path / "statuses").read_text().splitlines())
        print(statuses.total(), "requests:", sorted(statuses.items()))
        every = {operation["operationId"] for operation in operations(ok(service.api.get("/openapi.json")))}
        assert {name for name, status in statuses if status.startswith("2")} == every
        assert not [name for name in service.commands if "Traceback" in service.log(name)]
