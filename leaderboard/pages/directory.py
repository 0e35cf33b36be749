"""The lists of public series and seasons at /boards/."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import QueryDict

from leaderboard.pages.query import whole_number
from seasons.common import paging, values
from seasons.common.errors import Invalid
from seasons.models import Season, Series, State

PAGE_SIZE = 20


class Listing(NamedTuple):
    name: str
    page: paging.Page[Season | Series, int]


def _current(now: datetime) -> QuerySet[Season]:
    """A public series stands for its own current periods."""
    return Season.objects.filter(public=True, state__in=[State.SCHEDULED, State.OPEN]).exclude(series__in=_series(now))


def _series(now: datetime) -> QuerySet[Series]:
    """A series' page is that of its current period, so both have to be public."""
    periods = Season.objects.filter(series=OuterRef("pk")).order_by("-pk").values("public")
    shown = Coalesce(Subquery(periods.filter(starts_at__lte=now)[:1]), Subquery(periods[:1]))
    return Series.objects.alias(shown=shown).filter(public=True, shown=True)


def _ended(now: datetime) -> QuerySet[Season]:
    return Season.objects.filter(public=True, cancelled=False, state__in=[State.CLOSING, State.FINAL])


LISTS: dict[str, Callable[[datetime], QuerySet[Season] | QuerySet[Series]]] = {
    "current": _current,
    "series": _series,
    "ended": _ended,
}


def listings(given: QueryDict, now: datetime) -> list[Listing]:
    """The first page of every list that has anything, or a later page of the one that the query string names."""
    name, before = given.get("list"), values.MAX_INTEGER
    if name and name not in LISTS:
        raise Invalid(f"must be one of {', '.join(LISTS)}.", field="list")
    if name:
        before = whole_number(given, "before") or before
    found = [Listing(each, _page(LISTS[each](now), before)) for each in ([name] if name else LISTS)]
    return [listing for listing in found if listing.page.rows]


def _page(rows: QuerySet[Season] | QuerySet[Series], before: int) -> paging.Page[Season | Series, int]:
    newest_first = rows.filter(pk__lt=before).order_by("-pk")
    return paging.page(lambda count: newest_first[:count], PAGE_SIZE, lambda row: row.pk)
