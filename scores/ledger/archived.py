"""Keeps a reader from taking an archived ledger for an empty one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from seasons.common.errors import Gone
from seasons.models import Season


def check_not_archived(archived_at: datetime | None) -> None:
    if archived_at:
        raise Gone("season_archived", "This season's ledger is archived. Run `rankbook restore_season` first.")


@contextmanager
def reading_ledger(season: Season) -> Iterator[None]:
    """Raise unless the ledger was there for the whole block. A season is marked archived before its tables go."""
    check_not_archived(season.archived_at)
    yield
    check_not_archived(Season.objects.values_list("archived_at", flat=True).get(pk=season.pk))
