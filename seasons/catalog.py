"""Finds a season or a series by its id. Once it is cached, that needs no SQL."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, transaction

from seasons.common import values
from seasons.common.errors import NotFound
from seasons.common.row_cache import RowCache
from seasons.models import Season, Series, State

RECENT_PERIODS = 3

Row = TypeVar("Row", Season, Series)


class Listing(NamedTuple):
    """A series with its newest seasons that were not cancelled, newest first."""

    series: Series
    recent: list[Season]


def _listing(series: Series) -> Listing:
    return Listing(series, list(series.seasons.filter(cancelled=False).order_by("-id")[:RECENT_PERIODS]))


def _load(name: str) -> Season | Listing | None:
    if season := Season.objects.select_related("series").filter(slug=name).first():
        return season
    series = Series.objects.filter(slug=name).first()
    return _listing(series) if series else None


def _fields(row: Season | Series) -> dict[str, Any]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.fields}


def _row(model: type[Row], fields: dict[str, Any]) -> Row:
    names = [field.attname for field in model._meta.fields]
    return model.from_db(DEFAULT_DB_ALIAS, names, [fields[name] for name in names])


def _encode(found: Season | Listing) -> dict[str, Any]:
    listed = isinstance(found, Listing)
    seasons = found.recent if isinstance(found, Listing) else [found]
    return {"listed": listed, "series": found.series and _fields(found.series), "seasons": list(map(_fields, seasons))}


def _decode(stored: dict[str, Any]) -> Season | Listing:
    series = stored["series"] and _row(Series, stored["series"])
    seasons = [_row(Season, fields) for fields in stored["seasons"]]
    if series:
        for season in seasons:
            season.series = series
    return Listing(series, seasons) if stored["listed"] else seasons[0]


_known: RowCache[Season | Listing] = RowCache("season.3", _load, _encode, _decode)


def _missing(name: str) -> NotFound:
    return NotFound("season_not_found", f"there is no season or series {name[:80]!r}.", field="season_id")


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
    if not found.recent:
        raise NotFound("season_not_found", f"the series {name!r} has no season until it is active.", field="season_id")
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
        _known.changed(item.slug)
        if series:
            _known.changed(series.slug)

    transaction.on_commit(store, robust=True)


def renew() -> None:
    """Keep a shared copy of everything that is read from the index, for when PostgreSQL is down."""
    _known.renew(_live_names, _load_all)


def _live_names() -> list[str]:
    seasons, series = Season.objects.exclude(state=State.FINAL), Series.objects.filter(active=True)
    return [*seasons.values_list("slug", flat=True), *series.values_list("slug", flat=True)]


def _load_all(names: Collection[str]) -> dict[str, Season | Listing]:
    listings = {series.slug: _listing(series) for series in Series.objects.filter(slug__in=names)}
    seasons = {season.slug: season for season in Season.objects.select_related("series").filter(slug__in=names)}
    return {**listings, **seasons}
