"""The public seasons that a season's page links to."""

from datetime import datetime
from typing import NamedTuple

from django.db import InterfaceError, OperationalError

from seasons.common.shared_cache import SharedCache
from seasons.models import Season, State

MOST_EARLIER = 6
KEPT_SECONDS = 10


class SeasonLink(NamedTuple):
    slug: str
    name: str
    cutoff_at: datetime | None


class Related(NamedTuple):
    earlier: list[SeasonLink]  # newest first
    following: SeasonLink | None


_related = SharedCache("related.1", Related, KEPT_SECONDS)


def to(season: Season) -> Related:
    """The earlier seasons are those of its series or, if it has none, the closed seasons that have none either."""
    name = f"{season.uid}:{season.state}"
    return _related.get(name) or _related.put(name, _load(season))


def _load(season: Season) -> Related:
    public = Season.objects.filter(public=True, cancelled=False)
    started = public.exclude(state=State.SCHEDULED).values("slug", "name", "cutoff_at")
    earlier = started.filter(series=season.series, pk__lt=season.pk).exclude(cutoff_at=None).order_by("-pk")
    try:
        following = started.filter(slug=season.next_slug).first()
        return Related([SeasonLink(**row) for row in earlier[:MOST_EARLIER]], following and SeasonLink(**following))
    except (OperationalError, InterfaceError):
        return Related([], None)
