import errno
import gzip
import os
import shutil

import pytest
from django.core.management import CommandError
from django.utils import timezone

from leaderboard.archives import archiving, restoring
from leaderboard.archives.manifest import BadArchive
from tests.leaderboard.archives.seasons import ledger, run
from tests.support.client import code


def edit(pattern, change):
    def damage(folder):
        (path,) = folder.glob(pattern)
        path.write_bytes(change(path.read_bytes()))

    return damage


def repacked(change):
    return lambda data: gzip.compress(change(gzip.decompress(data)))


def flipped(data):
    return data[:100] + bytes([data[100] ^ 1]) + data[101:]


DAMAGE = [
    (edit("*.entries.*", lambda data: data[:-30]), "entries.copy.gz is cut short"),
    (edit("*.entries.*", lambda data: b""), "entries.copy.gz does not match its checksum"),
    (edit("*.entries.*", flipped), "entries.copy.gz (is damaged|is cut short|does not match)"),
    (edit("*.entries.*", lambda data: data + data), "entries.copy.gz does not match its checksum"),
    (edit("*.entries.*", gzip.decompress), "entries.copy.gz is damaged: Not a gzipped file"),
    (edit("*.entries.*", repacked(lambda rows: rows.replace(b"\t999\t", b"\t998\t"))), "does not match its checksum"),
    (edit("*.standings.*", repacked(lambda rows: rows.partition(b"\n")[2])), "standings.copy.gz does not match"),
    (lambda folder: next(folder.glob("*.standings.*")).unlink(), "standings.copy.gz is missing"),
    (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
    (edit("manifest.json", lambda data: data[:200]), "manifest.json is damaged"),
    (edit("manifest.json", lambda data: b"\xff\x00\x01"), "manifest.json is damaged"),
    (edit("manifest.json", lambda data: b"[" * 50_000), "manifest.json is damaged"),
    (edit("manifest.json", lambda data: b" " * 200_000), "manifest.json is too large"),
    (edit("manifest.json", lambda data: b'{"name": "An app", "format": "esm"}'), "not the manifest of a Rankbook"),
    (edit("manifest.json", lambda data: data.replace(b'"format": 1', b'"format": 99')), "is of format 99"),
    (edit("manifest.json", lambda data: data.replace(b'"format": 1', b'"format": null')), "manifest.json is damaged"),
    (edit("manifest.json", lambda data: data.replace(b'"old_score"', b'"score"')), "not as it was written"),
    (edit("manifest.json", lambda data: data.replace(b'"file": "', b'"file": "../')), "not as it was written"),
    (edit("manifest.json", lambda data: data.replace(b'_uid": "', b'_uid": "\\u0000')), "this database never archived"),
]


def test_a_damaged_or_foreign_archive_is_refused_by_name_and_the_whole_one_still_restores(final, folder, tmp_path):
    before = ledger(final)
    run("archive_season", final.id, folder)
    for number, (damage, message) in enumerate(DAMAGE):
        damage(copy := shutil.copytree(folder, tmp_path / str(number)))
        for flags in ([], ["--dry-run"]):
            with pytest.raises(CommandError, match=message):
                run("restore_season", copy, *flags)
    assert code(final.audit("changes")) == (410, "season_archived")

    edit("manifest.json", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))(folder)
    run("restore_season", folder)
    assert ledger(final) == before


def test_nothing_is_dropped_unless_the_files_read_back_whole(final, tmp_path):
    before = ledger(final)
    for number, (damage, _) in enumerate(DAMAGE):
        folder = tmp_path / str(number)

        def on_the_disk(said, damage=damage, folder=folder):
            if said.startswith("Reading"):
                damage(folder)

        with pytest.raises(BadArchive):
            archiving.archive(final.row, folder, actor="tests", now=timezone.now(), say=on_the_disk)
    assert (ledger(final), final.row.archived_at) == (before, None)


def test_a_file_that_changes_while_it_is_loaded_restores_nothing(final, folder):
    run("archive_season", final.id, folder)

    def meanwhile(said):
        if said.startswith("Loading"):
            edit("*.standings.*", repacked(lambda rows: rows.replace(b"zed", b"zoe")))(folder)

    with pytest.raises(BadArchive, match="does not match its checksum"):
        restoring.restore(folder, actor="tests", say=meanwhile)
    assert final.row.archived_at
    assert ledger(final) == [[], []]


def test_an_archive_from_before_an_amendment_does_not_undo_it(final, tmp_path):
    run("archive_season", final.id, tmp_path / "old")
    run("restore_season", tmp_path / "old")
    final.correct("ban", "zed")
    final.settle()
    run("archive_season", final.id, tmp_path / "new")
    with pytest.raises(CommandError, match=f"last archived at revision 3, to {tmp_path / 'new'}"):
        run("restore_season", tmp_path / "old")
    with pytest.raises(CommandError, match=f"already archived, in {tmp_path / 'new'}"):
        run("archive_season", final.id, tmp_path / "third")


def test_an_archive_is_never_written_over_one_that_it_does_not_contain(final, season, folder):
    season.close()
    run("archive_season", final.id, folder)
    with pytest.raises(CommandError, match=f"another season, {final.id}"):
        run("archive_season", season.id, folder)
    with pytest.raises(CommandError, match="is a file"):
        run("archive_season", season.id, folder / "manifest.json")
    run("restore_season", folder)

    # As when the database has been put back to a backup from before the newest revision.
    edit("manifest.json", lambda data: data.replace(b'"leaderboard_version": ', b'"leaderboard_version": 9'))(folder)
    with pytest.raises(CommandError, match="that this database lacks"):
        run("archive_season", final.id, folder)


def test_a_full_disk_is_one_clear_line_and_leaves_the_ledger(final, folder, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = ledger(final)
    monkeypatch.setattr(gzip.GzipFile, "write", full)
    with pytest.raises(CommandError, match=f"{folder}: No space left on device"):
        run("archive_season", final.id, folder)
    assert (ledger(final), list(folder.iterdir())) == (before, [])
