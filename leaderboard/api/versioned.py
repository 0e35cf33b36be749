"""What the reads of a live or final season share: the version that they answer from, and how members are shown."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar

from django.utils import timezone

from leaderboard.reads import details, queries, snapshots
from leaderboard.reads.snapshots import Snapshot
from scores.players.profiles import Card
from seasons import catalog
from seasons.api import cursors
from seasons.api.base import PublicApi
from seasons.api.batching import MAY_WAIT, WAIT, Wait
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.models import Season

T = TypeVar("T")


def _current_version(season_id: str) -> int:
    return snapshots.read(catalog.current(season_id, timezone.now()), None, None, lambda at: at.version)


class VersionedApi(PublicApi):
    tag = "boards"
    cursor_shapes: dict[str, Any] = {}  # by action. Each has the season's id.

    @cached_property
    def place(self) -> Any:
        """What the request's cursor holds."""
        cursor = self.action in self.cursor_shapes and self.request.query_params.get("cursor")
        return cursors.read(self.action, cursor, self.cursor_shapes[self.action]) if cursor else None

    @cached_property
    def season(self) -> Season:
        if self.place:
            return self.pinned(self.place.season_id)
        return catalog.current(self.kwargs["season_id"], timezone.now())

    def follow_cursor(self, query: object, *names: str) -> None:
        """Take these parameters from the cursor, if there is one. The query may repeat them, but not change them."""
        for name in names if self.place else ():
            if getattr(query, name) not in (None, getattr(self.place, name)):
                raise Invalid(f"belongs to another {name}.", field="cursor")
            setattr(query, name, getattr(self.place, name))

    def read(self, query: Any, question: Callable[[Snapshot], T]) -> T:
        """`query` has `version` and `min_version`, and may have `region`."""
        if not self.place:
            self.check_named_for(query.version)
            self.check_named_for(query.min_version, "min_version")
            if query.version is not None and query.min_version is not None:
                raise Invalid("does not go with version. Send one of the two.", field="min_version")
        season, region = self.season, values.optional_identifier(getattr(query, "region", None), "region")
        read = partial(snapshots.read, season, hide_erased=not self.has_key_for_season)
        if not (wanted := query.version is None and query.min_version):
            return read(query.version, region, question)

        def once_published(at: Snapshot) -> T:
            if at.version < wanted:
                raise Wait(season.slug, wanted, partial(_current_version, season.slug))
            return question(at)

        try:
            return read(None, region, once_published)
        except Wait as wait:
            if self.request.META.get(MAY_WAIT):
                self.request.META[WAIT] = wait
                raise
        self.may_be_cached = False
        return read(None, region, question)

    def add_details(self, at: Snapshot, members: list[Any], include: str | None) -> dict[str, Card | None] | None:
        """Complete the members in place. Gives their profiles, if those were asked for."""
        rules = at.rules
        details.add(rules, members)
        if include and "metadata" in include and rules.show_metadata:
            details.add_metadata(at.season, at.board_id, at.version, at.revision, members)
        if include and "profile" in include:
            return queries.cards(at, members, ranked_only=not self.sees_every_profile)
        return None
