"""Deletes a test season or series, or one that never had an entry.

One transaction removes its rows, after which nothing can read or write it. Its own tables and its index go next, and
the sweep removes whatever a crash, a busy table or a worker that was still running has left.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction

from leaderboard.index.errors import IndexFailure
from leaderboard.models import Archive, Publication
from leaderboard.publishing import garbage_collection
from scores.ledger import partitions
from seasons import audit, catalog, locks, series
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.models import DeletedId, Season, Series

log = logging.getLogger(__name__)

LONGEST_JOB = timedelta(days=1)
TABLES_DROPPED_AT_ONCE = 30  # The sweep drops the rest, so that a long series does not hold up the reply.


def seasons_of(item: Season | Series) -> list[Season]:
    return list(item.seasons.order_by("pk")) if isinstance(item, Series) else [item]


def obstacle(item: Season | Series) -> Problem | None:
    """The reason why it cannot be deleted, if there is one."""
    if isinstance(item, Season) and item.series:
        detail = f"{item} is a period of the series {item.series}, and can be deleted only with that series."
        return Problem("season_in_series", detail)
    if not item.test and any(map(_has_had_entries, seasons_of(item))):
        return Problem("not_deletable", f"{item} has entries and was not created as a test, so it cannot be deleted.")
    return None


def _check(item: Season | Series) -> None:
    if problem := obstacle(item):
        raise problem


def _has_had_entries(season: Season) -> bool:
    if season.archived_at:
        return bool(Archive.objects.get(season=season).manifest["entries"]["content"]["rows"])
    return partitions.exist(season.pk) and raw_sql.scalar(f"SELECT EXISTS (SELECT 1 FROM scores_entry_{season.pk})")


def delete(item: Season | Series, *, actor: str, now: datetime) -> None:
    _check(item)  # A refusal then costs the season's writers no wait.
    with locks.reporting_busy():
        indexed = _delete_rows(item, actor, now)
    try:
        _drop_tables(limit=TABLES_DROPPED_AT_ONCE)
        for season in indexed:
            garbage_collection.sweep(season)
    except (OperationalError, InterfaceError, IndexFailure) as error:
        log.warning("The sweep will free the rest of %s: %s", item, str(error).partition("\n")[0])


@transaction.atomic
def _delete_rows(item: Season | Series, actor: str, now: datetime) -> list[Season]:
    """Gives the seasons that have an index."""
    if isinstance(item, Series):
        item = series.locked(item.pk)
        seasons = [locks.for_changing(season) for season in seasons_of(item)]
        audit.record("series.deleted", actor=actor, series_id=item.slug, test=item.test)
    else:
        seasons = [item := locks.for_changing(item)]
    _check(item)
    published = set(Publication.objects.filter(season__in=seasons).values_list("season_id", flat=True))
    for season in seasons:
        audit.record("season.deleted", actor=actor, season=season, season_id=season.slug, test=season.test)
        catalog.changed(season)
    catalog.changed(item)
    ids = {item.slug: None, **{season.slug: season.pk for season in seasons}}
    _delete_rows_of(DeletedId.objects.bulk_create(DeletedId(slug, pk, now) for slug, pk in ids.items()))
    return [season for season in seasons if season.pk in published]


def _delete_rows_of(deleted: Sequence[DeletedId]) -> None:
    params = {"seasons": [row.season_pk for row in deleted if row.season_pk], "ids": [row.slug for row in deleted]}
    raw_sql.results(raw_sql.load("leaderboard", "delete_seasons"), params)


def _drop_tables(limit: int | None = None) -> None:
    for (table,) in raw_sql.rows(raw_sql.load("leaderboard", "tables_of_deleted_seasons"), {"limit": limit}):
        # Dropping a partition locks its parent, and other seasons' queries would queue behind a long wait for that.
        with transaction.atomic():
            raw_sql.results(f"SET LOCAL lock_timeout = '500ms'; DROP TABLE IF EXISTS {table}")


def remove_leftovers(now: datetime) -> None:
    try:
        if recent := list(DeletedId.objects.filter(at__gt=now - LONGEST_JOB)):
            with transaction.atomic():
                _delete_rows_of(recent)
        _drop_tables()
    except OperationalError as error:
        log.warning("The next sweep will free the rest of the deleted seasons: %s", str(error).partition("\n")[0])
