"""Which seasons a key or a player's token may use."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Q

from seasons import catalog
from seasons.common import values
from seasons.common.errors import Invalid, NotFound, Problem
from seasons.models import Season

MAX_PATTERNS = 50


class OutOfReach(Problem):
    status = 403

    def __init__(self, detail: str, *, field: str = "Authorization") -> None:
        super().__init__("out_of_reach", detail, field=field)


def token_refused() -> Problem:
    return Problem("token_refused", "a player's token cannot use this route.", field="Authorization", status=403)


def spans_all_seasons() -> Problem:
    return OutOfReach("this route spans all seasons, and the key is limited to some.")


class Reach(NamedTuple):
    """Each pattern is an id, or a prefix that ends in `*`. A series covers its periods. None stands for everything."""

    patterns: tuple[str, ...] | None = None

    @property
    def is_limited(self) -> bool:
        return self.patterns is not None

    def matches(self, name: str) -> bool:
        """By the id alone. That settles it for a series, and for a season that has none."""
        return self.patterns is None or any(
            name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern for pattern in self.patterns
        )

    def covers(self, name: str) -> bool:
        """`name` is the id of a season or a series, which need not exist."""
        if self.matches(name):
            return True
        try:
            found = catalog.resolve(name)
        except NotFound:
            return False
        return isinstance(found, Season) and found.series is not None and self.matches(found.series.slug)

    def require(self, name: str, field: str) -> None:
        if not self.covers(name):
            raise OutOfReach(f"this key does not reach {name[:80]!r}.", field=field)

    def series_filter(self) -> Q:
        return self._matching("slug")

    def season_filter(self) -> Q:
        return self._matching("slug") | self._matching("series__slug")

    def _matching(self, column: str) -> Q:
        if self.patterns is None:
            return ~Q(pk__in=[])  # Unlike an empty Q, this stays true when it is combined with others.
        condition = Q((f"{column}__in", [pattern for pattern in self.patterns if not pattern.endswith("*")]))
        for prefix in (pattern[:-1] for pattern in self.patterns if pattern.endswith("*")):
            condition |= Q((f"{column}__startswith", prefix))
        return condition


EVERYTHING = Reach()


def clean(patterns: Collection[str], field: str) -> list[str]:
    """The patterns in their stored form."""
    if not 0 < len(patterns) <= MAX_PATTERNS:
        raise Invalid(f"give 1 to {MAX_PATTERNS}.", field=field)
    for pattern in patterns:
        if not values.SLUG.fullmatch(pattern.removesuffix("*")):
            raise Invalid(f"{pattern[:80]!r} is neither an id nor a prefix such as kart-*.", field=field)
    return sorted(set(patterns))
