"""The public seasons that a season's page links to."""

from typing import NamedTuple

from django.core.cache import cache
from django.db import InterfaceError, OperationalError

from seasons.models import Season, State

MOST_EARLIER = 6
KEPT_SECONDS = 10


class Related(NamedTuple):
    earlier: list[Season]  # newest first
    following: Season | None


def to(season: Season) -> Related:
    """Earlier ones are those of its series or, if it has none, the closed seasons that have none either."""
    key = f"related.1:{season.uid}:{season.state}"
    found: Related | None = cache.get(key)
    if found is None:
        started = Season.objects.filter(public=True).exclude(state=State.SCHEDULED)
        earlier = started.filter(series=season.series, pk__lt=season.pk).exclude(cutoff_at=None).order_by("-pk")
        try:
            found = Related(list(earlier[:MOST_EARLIER]), started.filter(slug=season.next_slug).first())
        except (OperationalError, InterfaceError):
            found = Related([], None)
        cache.set(key, found, KEPT_SECONDS)
    return found
