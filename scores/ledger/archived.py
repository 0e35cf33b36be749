"""Keeps a reader from taking an archived ledger for an empty one."""

from collections.abc import Iterator
from contextlib import contextmanager

from scores.ledger import writer
from seasons.models import Season


@contextmanager
def reading_ledger(season: Season) -> Iterator[None]:
    """Refuses unless the ledger was there for the whole block. It is marked archived before its tables go."""
    writer.check_not_archived(season.archived_at)
    yield
    writer.check_not_archived(Season.objects.values_list("archived_at", flat=True).get(pk=season.pk))
