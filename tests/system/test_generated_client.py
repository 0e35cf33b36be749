"""The season of docs/backend-guide.md, played through a client generated from the served schema."""

import hashlib
import importlib
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.support.client import unique
from tests.support.stack import wait_for


@pytest.fixture
def generated(service, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(service.client().get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')  # The hooks only format the code.
    options = "--path openapi.json --config config.json --meta none --output-path rankbook_client --fail-on-warning"
    subprocess.run(
        [sys.executable, "-m", "openapi_python_client", "generate", *options.split()], cwd=tmp_path, check=True
    )
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module("rankbook_client")


def test_a_generated_client_plays_pays_and_amends_a_season(service, generated):
    models, season = importlib.import_module("rankbook_client.models"), unique()
    client = generated.AuthenticatedClient(
        service.url, service.key, raise_on_unexpected_status=True, httpx_args={"trust_env": False}
    )

    def call(operation, *path, **options):
        return importlib.import_module(f"rankbook_client.api.{operation}").sync(*path, client=client, **options)

    def items(operation, field, *path, **options):
        page = call(operation, *path, limit=2, **options)
        yield from getattr(page, field)
        if page.next_cursor:
            yield from items(operation, field, *path, **{**options, "cursor": page.next_cursor})

    def rank_after(reply):
        wait_for(lambda: call("boards.get_top", season).leaderboard_version >= reply.visible_from_version)
        return call("boards.get_rank", season, reply.player_id, version=reply.visible_from_version)

    tiers = [models.Tier(name="gold", max_rank=1), models.Tier(name="silver", max_rank=3)]
    rules = models.NewSeason(season_id=season, policy=models.NewSeasonPolicy.SUM, grace_seconds=0, tiers=tiers)
    assert call("seasons.create_season", body=rules).state == "open"

    result = models.ResultBody(event_id="match-1", player_id="mia", score=700, finished_at=datetime.now(UTC))
    assert [call("results.apply_score", season, body=result).duplicate for _ in range(2)] == [False, True]
    result.score = 900
    assert call("results.apply_score", season, body=result).code == "event_conflict"

    scores = {"zed": 950, "abe": 600, "Kim#1234": 500, "uma": 400, "mia": 200, "typo": -5}
    results = [models.ResultBody(event_id="match-2", player_id=player, score=score) for player, score in scores.items()]
    outcomes = call("results.apply_scores", season, body=models.ResultBatch(results=results)).results
    assert [type(outcome) for outcome in outcomes] == [models.Reply] * 5 + [models.Rejection]
    assert rank_after(outcomes[2]).rank == 4
    assert call("boards.get_rank", season, "typo").rank is None

    board = items("boards.get_top", "members", season)
    leader, surge = next(board), models.ResultBody(event_id="match-3", player_id="uma", score=5000)
    assert rank_after(call("results.apply_score", season, body=surge)).rank == 1
    assert [member.player_id for member in (leader, *board)] == ["zed", "mia", "abe", "Kim#1234", "uma"]

    call("seasons.close_season", season)
    (final,) = wait_for(lambda: call("finals.list_finals", season).finals)
    assert hashlib.sha256(call("finals.get_final_csv", season, 1).encode()).hexdigest() == final.sha256
    paid = {member.player_id: member.tier for member in items("finals.get_final_standings", "members", season, 1)}
    assert paid == {"uma": "gold", "zed": "silver", "mia": "silver", "abe": None, "Kim#1234": None}
    assert call("finals.record_payout", season, 1, body=models.PayoutBody(reference="run-1")).revision == 1

    ban = models.CorrectionBody(
        kind=models.CorrectionBodyKind.BAN, player_id="uma", reason="Speed hack.", approved_by="live-ops"
    )
    made = call("corrections.create_correction", season, body=ban)
    assert wait_for(lambda: call("corrections.get_correction", season, made.correction_id).revision) == 2
    moves = items("finals.get_final_changes", "changes", season, 2, from_revision=1)
    assert {move.player_id: move.new and move.new.tier for move in moves} == {
        "abe": "silver",
        "uma": None,
        "zed": "gold",
    }
    assert [change.kind for change in call("audit.list_changes", season).changes] == ["result"] * 7 + ["ban"]
