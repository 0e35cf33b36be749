"""Everything that the page shows of a board, all from one version."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

from leaderboard.finals import revisions
from leaderboard.models import Final
from leaderboard.pages import chart, regions, rows, search
from leaderboard.pages.query import Query
from leaderboard.pages.rows import MemberRow
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot

RADIUS = 5
PODIUM = 3
BANDS = 40


class TierLine(NamedTuple):
    name: str
    conditions: str


@dataclass
class PageContent:
    snapshot: Snapshot
    total: int
    regions: list[str]
    tiers: list[TierLine]
    final: Final | None
    podium: list[MemberRow]
    rows: list[MemberRow]
    matches: search.Matches | None
    player: MemberRow | None
    top_percent: str | None
    chart: chart.Chart | None

    @property
    def refresh_seconds(self) -> int:
        """A search and a final cost SQL, and seldom change."""
        return 15 if self.matches or (self.final and not self.snapshot.stale) else 2

    @property
    def long_scores(self) -> bool:
        """Whether they need smaller type."""
        return any(abs(row.score) >= 10**8 for row in self.podium + self.rows)


def of(snapshot: Snapshot, query: Query) -> PageContent:
    board, season = snapshot.board, snapshot.season
    player_id = None if query.search else query.player_id
    matches = search.find(snapshot, query.search, query.region) if query.search else None
    if matches:
        members = matches.members
    elif player_id:
        members = board.around(player_id, RADIUS + 1)
    else:
        members = board.page(None, query.top + 1)
    listed = rows.of(snapshot, members, query)
    player = next((row for row in listed if row.player_id == player_id), None)

    # One more than is shown was read, to learn whether the last one shares a rank.
    podium: list[MemberRow] = []
    if player:
        listed = [row for row in listed if abs(row.position - player.position) <= RADIUS]
    elif not matches:
        podium, listed = listed[:PODIUM], listed[PODIUM : query.top]
    return PageContent(
        snapshot=snapshot,
        total=board.total(),
        regions=sorted({*regions.listed(snapshot), *filter(None, [query.region])}),
        tiers=[TierLine(tier["name"], _conditions(tier, season.order)) for tier in snapshot.tiers],
        final=revisions.get(season, snapshot.revision) if snapshot.revision else None,
        podium=podium,
        rows=listed,
        matches=matches,
        player=player,
        top_percent=top_percent(player.rank, board.total()) if player else None,
        chart=chart.of(queries.distribution(snapshot, BANDS), player.score if player else None),
    )


def top_percent(rank: int, total: int) -> str:
    """Two digits, rounded up: nobody is told that they are in a share that they have missed, or in the top 0%."""
    return f"{Context(prec=2, rounding=ROUND_CEILING).divide(100 * rank, total).normalize():f}"


def _conditions(tier: dict[str, Any], order: str) -> str:
    if tier == {"name": tier["name"], "top_percent": 100}:
        return "Everyone else"
    wording = {
        "max_rank": "top {:,}",
        "top_percent": "top {}%",
        "score": "{:,} or more" if order == "desc" else "{:,} or less",
    }
    return " and ".join(text.format(tier[field]) for field, text in wording.items() if field in tier).capitalize()
