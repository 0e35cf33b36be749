"""Finds a season or a series by its id, without SQL once warm."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from seasons import values
from seasons.errors import NotFound
from seasons.lookaside import Lookaside
from seasons.models import Season, Series, State

RECENT_PERIODS = 3


class Listing(NamedTuple):
    """A series with its newest seasons, newest first."""

    series: Series
    recent: list[Season]


def _listing(series: Series) -> Listing:
    return Listing(series, list(series.seasons.order_by("-id")[:RECENT_PERIODS]))


def _load(name: str) -> Season | Listing | None:
    if season := Season.objects.select_related("series").filter(slug=name).first():
        return season
    series = Series.objects.filter(slug=name).first()
    return _listing(series) if series else None


_known = Lookaside("season.1", _load)


def _missing(name: str) -> NotFound:
    return NotFound("season_not_found", f"season_id: there is no season or series {name[:80]!r}.")


def find(name: str, *, shared: bool = False) -> Season | Listing:
    found = _known.get(name, shared=shared) if values.SLUG.fullmatch(name) else None
    if found is None:
        raise _missing(name)
    return found


def resolve(name: str) -> Season | Series:
    found = find(name)
    return found.series if isinstance(found, Listing) else found


def current(name: str, now: datetime, *, shared: bool = False) -> Season:
    """The season of that id or, for a series, its newest season that has started."""
    found = find(name, shared=shared)
    if isinstance(found, Season):
        return found
    started = (season for season in found.recent if season.starts_at and season.starts_at <= now)
    return next(started, found.recent[-1])


def reload(season: Season) -> Season:
    """The season as PostgreSQL has it now."""
    found = _known.reload(season.slug)
    if not isinstance(found, Season):
        raise _missing(season.slug)
    return found


def changed(item: Season | Series) -> None:
    """Have every process see this transaction's change as soon as it commits."""
    series = item.series if isinstance(item, Season) else None

    def store() -> None:
        _known.reload(item.slug)
        if series:
            _known.reload(series.slug)

    transaction.on_commit(store, robust=True)


def renew() -> None:
    """Renew the shared copies of everything that is read from the index."""
    live = Season.objects.select_related("series").exclude(state=State.FINAL)
    _known.put({season.slug: season for season in live})
    _known.put({series.slug: _listing(series) for series in Series.objects.filter(active=True)})
