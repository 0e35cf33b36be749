"""The read of a player's cohort."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

from django.http import HttpResponse
from msgspec import UNSET, Meta, Struct
from msgspec.structs import asdict
from rest_framework.request import Request

from leaderboard.api import shapes
from leaderboard.api.versioned import VersionedApi
from leaderboard.reads import cohorts, details
from leaderboard.reads.cohorts import Cohort, CohortMember, Placement
from leaderboard.reads.snapshots import Snapshot
from seasons import leagues
from seasons.api.batching import Asked, Item
from seasons.api.schema import operation
from seasons.leagues import Move


class LeagueQuery(shapes.VersionQuery):
    version: shapes.Version = None
    include: shapes.Include = None


class LeagueMember(CohortMember):
    """`rank` and `position` are within the cohort."""

    profile: shapes.Profile = UNSET


class PlayerLeague(Struct):
    season_id: str
    leaderboard_version: int
    as_of: datetime
    stale: bool
    revision: int | None
    board_id: str
    player_id: str
    placement: Annotated[Placement, Meta(description="`pending` waits for an earlier period's final.")]
    division: str | None
    cohort_id: str | None
    previous_division: Annotated[str | None, Meta(description="In the last earlier period in which they were seated.")]
    promote: Annotated[int | None, Meta(description="The ranks that go up from this division.")]
    relegate: Annotated[int | None, Meta(description="The last places, which go down from it.")]
    move: Annotated[Move | None, Meta(description="The player's own, as things stand.")]
    members: Annotated[list[LeagueMember], Meta(description="The cohort's ranked players, in order.")]


def _reply(at: Snapshot, player_id: str, cohort: Cohort, members: Any) -> PlayerLeague:
    header = (at.season.slug, at.version, at.as_of, at.stale, at.revision, at.board_id, player_id, cohort.placement)
    if not (division := cohort.division):
        return PlayerLeague(*header, None, None, cohort.previous_division, None, None, None, [])
    zones = (division.promote if division.above else 0, division.relegate if division.below else 0)
    move: Move = next((member.move for member in members if member.player_id == player_id), "stay")
    return PlayerLeague(*header, division.name, cohort.cohort_id, cohort.previous_division, *zones, move, members)


class Leagues(VersionedApi):
    batched = {"league": Item.PLAYER}

    @operation("get_league", "A player's division and cohort", {200: PlayerLeague}, query=LeagueQuery)
    def league(self, request: Request, **path: Any) -> HttpResponse:
        """For a final season, the final's."""
        query = self.query(LeagueQuery)

        def ask(items: list[Asked], snapshot: Snapshot) -> list[PlayerLeague]:
            at = snapshot.on(leagues.of(snapshot.season).board_id)
            if query.include and "metadata" in query.include:
                details.check_metadata_is_shown(at.rules)
            found = cohorts.of_players(at, [item.player_id for item in items])
            lists: dict[str | None, Any] = {cohort.cohort_id: cohort.members for cohort in found}
            cards = self.add_details(at, [member for members in lists.values() for member in members], query.include)
            if cards is not None:
                for cohort_id, members in lists.items():
                    lists[cohort_id] = [LeagueMember(**asdict(m), profile=cards.get(m.player_id)) for m in members]
            pairs = zip(items, found, strict=True)
            return [_reply(at, item.player_id, cohort, lists[cohort.cohort_id]) for item, cohort in pairs]

        return self.answer_each(lambda items: self.read(query, partial(ask, items)))
