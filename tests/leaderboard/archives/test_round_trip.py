import gzip
import hashlib
import json
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from leaderboard.archives import archiving, files
from leaderboard.archives.manifest import BadArchive
from leaderboard.archives.tables import ENTRIES, copy_out
from scores.corrections import batches
from scores.ledger import change_feed
from seasons.common import raw_sql
from seasons.common.errors import Gone
from seasons.models import AuditEvent
from tests.leaderboard.archives.seasons import finals, in_thread, ledger, run, tables, waiting_on
from tests.support.client import code, ok
from tests.support.stack import wait_for


def test_a_restored_season_is_exactly_as_it_was_and_can_be_amended(final, folder):
    before, cursor = ledger(final), ok(final.audit("changes", limit=3))["next_cursor"]
    rest = ok(final.audit("changes", cursor=cursor))

    assert "entries: 14, standings: 9" in run("archive_season", final.id, folder)
    assert tables(final) == []
    assert "Restored" in run("restore_season", folder)

    assert ledger(final) == before
    assert ok(final.audit("changes", cursor=cursor)) == rest
    assert final.send("mia", 999, event_id="cheat", match_id="m-1")["duplicate"]
    final.correct("unban", "NULL")
    final.settle()
    assert final.ranks()[0] == ("NULL", 70, 1)
    assert "passed every check" in run("verify_season", final.id)
    actions = list(AuditEvent.objects.filter(season=final.row).values_list("action", flat=True))
    assert (actions.count("season.archived"), actions.count("season.restored")) == (1, 1)


def test_an_archived_season_keeps_its_finals_and_refuses_what_needs_its_ledger(final, folder):
    before, held = finals(final), ok(final.audit("held"))["held"][0]["id"]
    run("archive_season", final.id, folder)

    assert finals(final) == before
    assert ok(final.get(""))["archived_at"]
    ok(final.post("finals/2/payouts", {"reference": "after-the-archive"}), 201)
    assert "passed every check" in run("verify_season", final.id)
    for reply in (
        final.apply("mia", 999, event_id="cheat"),
        final.post("scores:batchApply", {"results": [{"event_id": "new", "player_id": "mia", "score": 1}]}),
        final.request_correction("ban", "mia"),
        final.post(f"held/{held}:accept", {"requested_by": "support", "approved_by": "live-ops"}),
        final.audit("players/mia/history"),
        final.audit("players/mia/rank", version=1),
        final.audit("changes"),
    ):
        assert code(reply) == (410, "season_archived")
        assert "restore_season" in reply.json()["detail"]
    assert ok(final.audit("held"))["held"][0]["id"] == held
    assert tables(final) == []


@pytest.mark.parametrize(
    "read",
    [
        lambda season: change_feed.after(season, (0, 0), limit=10),
    ],
    ids=["feed"],
)
def test_a_read_that_an_archive_overtakes_does_not_see_an_empty_ledger(final, folder, read):
    as_the_request_found_it = final.row
    run("archive_season", final.id, folder)
    with pytest.raises(Gone):
        read(as_the_request_found_it)


def test_either_command_may_be_repeated(final, folder):
    before = ledger(final)
    for command in [("archive_season", final.id, folder), ("restore_season", folder)] * 2:
        run(*command)
        assert "already" in run(*command)
    assert ledger(final) == before


def test_the_files_can_be_moved_and_checked_without_rankbook(final, folder, tmp_path):
    run("archive_season", final.id, folder)
    moved = folder.rename(tmp_path / "elsewhere")
    manifest = json.loads((moved / "manifest.json").read_text())

    assert (manifest["format"], manifest["final_sha256"]) == (1, final.finals()[-1]["sha256"])
    for part in (manifest["entries"], manifest["standings"]):
        content = gzip.decompress((moved / part["file"]).read_bytes())
        assert hashlib.sha256(content).hexdigest() == part["content"]["sha256"]
    assert "holds all" in run("restore_season", moved, "--dry-run")
    assert final.row.archived_at
    assert "Restored" in run("restore_season", moved)


def test_a_season_that_nobody_played_goes_and_comes_back(season, folder):
    season.close()
    assert "entries: 0" in run("archive_season", season.id, folder)
    run("restore_season", folder)
    assert ok(season.audit("changes"))["changes"] == []


def test_the_servers_date_style_and_time_zone_do_not_reach_the_files(final):
    season = final.row
    with transaction.atomic():
        raw_sql.results("SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Kolkata'")
        with copy_out(season, ENTRIES, ["recorded_at"]) as blocks:
            assert re.match(rb"\d{4}-\d\d-\d\d [\d:.]+\+00\n", b"".join(blocks))


def test_a_season_that_is_not_final_or_awaits_an_amendment_is_refused(season, folder):
    season.fill({"mia": 1})
    with pytest.raises(CommandError, match=r"is open\. Only a final season"):
        run("archive_season", season.id, folder)
    season.close()
    season.correct("ban", "mia")
    with pytest.raises(CommandError, match="no revision shows yet"):
        run("archive_season", season.id, folder)
    assert not folder.exists()


@pytest.mark.parametrize("amended", [False, True])
@pytest.mark.parametrize("step", ["Writing", "Reading"])
def test_a_correction_that_races_an_archive_is_not_lost(final, folder, step, amended):
    def meanwhile(said):
        if said.startswith(step):
            final.correct("ban", "zed", correction_id="racing")
            if amended:
                final.settle()

    with pytest.raises(BadArchive, match="corrected meanwhile"):
        archiving.archive(final.row, folder, actor="tests", now=timezone.now(), say=meanwhile)
    assert not final.row.archived_at

    final.settle()
    run("archive_season", final.id, folder)
    run("restore_season", folder)
    assert ok(final.audit("players/zed/history"))["entries"][-1]["correction_id"] == "racing"
    assert final.rank("zed")["rank"] is None


def test_an_archive_waits_for_a_correction_that_has_not_committed_yet(final, folder):
    """The table has the rows that were exported, so only the check under the season's lock can notice."""
    ban, now = {"kind": "ban", "player_id": "zed", "reason": "A test.", "approved_by": "live-ops"}, timezone.now()
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        batches.apply(final.row, batches.parse([ban], actor="tests", now=now), actor="tests", now=now)
        archived = pool.submit(in_thread, "archive_season", final.id, folder)
        wait_for(lambda: archived.done() or waiting_on("advisory"))
    with pytest.raises(CommandError, match="corrected meanwhile"):
        archived.result()
    assert ok(final.audit("players/zed/history"))["banned"]


def test_memory_does_not_grow_with_the_ledger(season, folder, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 2**15)
    season.send_batch([{"player_id": f"p{n}", "score": n, "metadata": {"pad": "x" * 1900}} for n in range(4000)])
    season.close()
    tracemalloc.start()
    try:
        run("archive_season", season.id, folder)
        run("restore_season", folder)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    size = json.loads((folder / "manifest.json").read_text())["entries"]["content"]["bytes"]
    assert peak < size / 4
