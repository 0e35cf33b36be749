"""A revision is drafted while its checks run, and stays only if they prove it."""

import threading
import time

import pytest

from leaderboard import closing
from leaderboard.finals import chunks, rows, storing
from leaderboard.jobs import progress
from leaderboard.models import FinalChunk
from leaderboard.verification import verifier
from scores.ledger import recompute
from seasons.common import raw_sql

SCORES = {"ada": 3, "bo": 2, "cy": 1}


@pytest.fixture
def amended(season):
    """A ban waits for its revision."""
    season.fill(SCORES)
    season.close()
    season.correct("ban", "cy")
    return season


def change_standing(season, change):
    raw_sql.results(f"UPDATE scores_standing_{season.row.pk} SET {change} WHERE player_id = 'bo'")


def failures(season):
    return [v.failures.partition(":")[0] for v in season.row.verifications.filter(passed=False)]


def assert_no_draft_is_left(season):
    assert len(season.finals()) == 1
    assert not FinalChunk.objects.filter(season=season.row, revision=2).exists()
    assert raw_sql.scalar(f"SELECT to_regclass('{rows.table(season.row.pk, 2)}')") is None


def checks_after(monkeypatch, event, action):
    """The checks wait for the event, and then do the action before they read anything."""

    def table(*arguments, original=recompute.table):
        assert event.wait(60)
        action()
        return original(*arguments)

    monkeypatch.setattr(recompute, "table", table)


@pytest.fixture
def drafted(monkeypatch):
    def draft(*arguments, original=storing.draft):
        try:
            return original(*arguments)
        finally:
            event.set()

    event = threading.Event()
    monkeypatch.setattr(storing, "draft", draft)
    return event


def test_a_draft_from_a_row_that_was_mended_before_the_checks_read_it_is_refused(amended, drafted, monkeypatch):
    change_standing(amended, "score = 500")
    checks_after(monkeypatch, drafted, lambda: change_standing(amended, "score = 2"))

    amended.settle()

    assert failures(amended) == ["final_rows"]
    assert_no_draft_is_left(amended)
    amended.settle()
    assert amended.ranks() == [("ada", 3, 1), ("bo", 2, 2)]


def test_a_row_that_breaks_the_draft_is_reported_as_damage_and_mended(amended):
    change_standing(amended, "achieved_at = NULL")

    amended.settle()

    assert failures(amended) == ["standings"]
    assert_no_draft_is_left(amended)
    amended.settle()
    assert amended.ranks() == [("ada", 3, 1), ("bo", 2, 2)]


@pytest.mark.parametrize(("owner", "name"), [(verifier, "standings"), (chunks, "store")])
def test_an_error_on_either_side_is_raised_and_stores_nothing(amended, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        amended.settle()

    assert_no_draft_is_left(amended)


def test_a_draft_that_waits_for_slow_checks_is_not_taken_for_frozen(amended, drafted, monkeypatch):
    def be_slow():
        shown.append(progress.current(row, "amendment").step)
        time.sleep(closing.FROZEN_SECONDS + 1)

    shown, row = [], amended.row
    monkeypatch.setattr(closing, "FROZEN_SECONDS", 4)
    checks_after(monkeypatch, drafted, be_slow)

    amended.settle()

    assert len(amended.finals()) == 2
    assert shown == ["Recomputing every standing from the ledger"]
    assert progress.current(row, "amendment") is None
