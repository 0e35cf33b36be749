"""format_1/ stands for the archives that users keep. It must always restore, so it is never written again."""

import json
from pathlib import Path

from django.utils import timezone

from leaderboard.models import Archive
from seasons import epochs
from seasons.models import Season
from tests.leaderboard.archives.seasons import run
from tests.support.client import Board, ok

FOLDER = Path(__file__).with_name("format_1")


def test_an_archive_of_format_1_restores_and_proves_its_final(api):
    manifest = json.loads((FOLDER / "manifest.json").read_text())
    rules = {field: manifest[field] for field in ("order", "policy", "ties")}
    # Left open, so that closing it makes the final anew from nothing but the restored ledger.
    season = Season.objects.create(
        slug=manifest["season_id"], uid=manifest["season_uid"], archived_at=timezone.now(), **rules
    )
    for _ in range(manifest["leaderboard_version"]):
        epochs.seal(season)
    Archive.objects.create(season=season, folder=FOLDER, manifest=manifest)

    run("restore_season", FOLDER)

    board = Board(api, season.slug)
    assert board.close()["sha256"] == manifest["final_sha256"]
    assert board.ranks()[:3] == [("zed", 55, 1), ('back\\slash,"quoted"', 50, 2), ("玩家", 45, 3)]
    first, cheat, revoke = ok(board.audit("players/mia/history"))["entries"]
    assert first["metadata"] == {"note": "line\nbreak\r\t\\N 🎮", "ratio": 0.5}
    assert (cheat["sent_score"], cheat["match_id"], revoke["evidence"]) == (999, "m-1", "two\nlines")
