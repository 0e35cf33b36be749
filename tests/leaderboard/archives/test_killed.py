"""Each command is brought to a halt at a known step, by a lock that the test holds, and killed there."""

import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from config.local import processes
from seasons.common import raw_sql
from tests.leaderboard.archives.seasons import finals, ledger, run, tables, waiting_on
from tests.support import citus
from tests.support.client import code, ok
from tests.support.stack import clean_environment, wait_for

pytestmark = pytest.mark.faults

WRITING = ("LOCK scores_standing_{season}", "relation")
COMMITTING = ("LOCK seasons_auditevent", "relation")
READERS = "relation" if citus.URL else "virtualxid"  # Citus drops the tables without detaching them first.
DETACHING_ENTRIES = ("SELECT count(*) FROM scores_entry", READERS)
DETACHING_STANDINGS = ("SELECT count(*) FROM scores_standing", READERS)


@pytest.fixture
def start(settings, tmp_path):
    env = {name: getattr(settings, name) for name in ("DATABASE_URL", "REDIS_URL", "SECRET_KEY")}
    env |= {**clean_environment(), "RANKBOOK_HOME": str(tmp_path / "home")}

    @contextmanager
    def started(*arguments):
        command = processes.rankbook(*map(str, arguments))
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    return started


@pytest.fixture
def killed_at(start, postgres_server):
    @contextmanager
    def halted(step, board, *arguments):
        obstacle, kind = step
        with psycopg.connect(postgres_server.url) as other:
            other.execute(obstacle.format(season=board.row.pk))
            with start(*arguments) as process:
                waiting = wait_for(lambda: waiting_on(kind) or process.poll() is not None)
                assert process.poll() is None
                yield
            # The server would otherwise finish the statement for the client that it has lost.
            raw_sql.rows("SELECT pg_terminate_backend(%(pid)s, 60000)", {"pid": waiting[0][0]})

    return halted


@pytest.mark.parametrize("step", [WRITING, COMMITTING, DETACHING_ENTRIES, DETACHING_STANDINGS])
def test_an_archive_that_is_killed_and_run_again_loses_nothing(final, folder, killed_at, step):
    before, served = ledger(final), finals(final)
    with killed_at(step, final, "archive_season", final.id, folder):
        pass
    assert finals(final) == served
    assert final.row.archived_at or ledger(final) == before

    run("archive_season", final.id, folder)
    assert tables(final) == []
    assert len(list(folder.iterdir())) == 3
    run("restore_season", folder)
    assert ledger(final) == before


def test_a_half_detached_season_stops_no_other_and_can_be_restored(final, make_season, folder, tmp_path, killed_at):
    before = ledger(final)
    with killed_at(DETACHING_ENTRIES, final, "archive_season", final.id, folder):
        other = make_season()
        other.fill({"mia": 3})
        assert other.close()["total_players"] == 1
        assert code(final.audit("changes")) == (410, "season_archived")
    run("archive_season", other.id, tmp_path / "other")
    run("restore_season", folder)
    assert ledger(final) == before


def test_a_restore_that_is_killed_and_run_again_counts_nothing_twice(final, folder, killed_at):
    before = ledger(final)
    run("archive_season", final.id, folder)
    with killed_at(COMMITTING, final, "restore_season", folder):
        pass
    assert code(final.audit("changes")) == (410, "season_archived")
    run("restore_season", folder)
    assert ledger(final) == before


def test_a_restore_waits_for_an_archive_that_is_still_running(final, folder, start, postgres_server):
    before = ledger(final)
    with psycopg.connect(postgres_server.url) as other:
        other.execute(DETACHING_ENTRIES[0])
        with start("archive_season", final.id, folder) as archive:
            wait_for(lambda: waiting_on(READERS))
            with start("restore_season", folder) as restore:
                assert "Waiting for another" in restore.stdout.readline()
                other.commit()
                assert (archive.wait(), restore.wait()) == (0, 0)
    assert ledger(final) == before
    ok(final.audit("changes"))
