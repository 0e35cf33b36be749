"""Everything that the page shows of a board, all from one version."""

from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

from leaderboard.finals import revisions
from leaderboard.models import Final
from leaderboard.pages import amendment, chart, cohort, pager, picker, regions, rows, search
from leaderboard.pages.amendment import Amendment
from leaderboard.pages.cohort import CohortTable
from leaderboard.pages.pager import Pager, SearchPager
from leaderboard.pages.picker import BoardLinks
from leaderboard.pages.query import Query
from leaderboard.pages.rows import MemberRow
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot
from seasons import tiers
from seasons.boards import MAIN, BoardRules
from seasons.leagues import Division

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
    pager: Pager | None = None
    search_pager: SearchPager | None = None
    amendment: Amendment | None = None
    outsider: MemberRow | None = None  # the player who was asked for, if they are ranked outside the chosen region
    file_needs_key: bool = False  # The final's CSV has the id of an erased player.
    divisions: list[Division] = field(default_factory=list)  # on the board of a league
    cohort: CohortTable | None = None
    # The rest is only for a season with boards.
    picker: BoardLinks | None = None
    player_boards: BoardLinks | None = None
    amended_boards: list[tuple[str, str]] = field(default_factory=list)  # labels and links
    more_amended_boards: bool = False
    boards_searched: bool = False

    @property
    def rules(self) -> BoardRules:
        return self.snapshot.rules

    @property
    def label(self) -> str:
        return picker.label(self.snapshot.season.board_rules, self.snapshot.board_id)

    @property
    def _every_row(self) -> list[MemberRow]:
        zones = self.cohort.zones if self.cohort else []
        return self.podium + self.rows + [row for zone in zones for row in zone.rows]

    @property
    def lacks_metadata(self) -> bool:
        return any(row.metadata is None for row in self._every_row)

    @property
    def refresh_seconds(self) -> int:
        """A search and a final cost SQL, and seldom change."""
        return 15 if self.matches or self.boards_searched or (self.final and not self.snapshot.stale) else 2

    @property
    def long_scores(self) -> bool:
        """Whether they need smaller type."""
        return any(len(self.rules.text(abs(row.score))) > 10 for row in self._every_row)


def of(snapshot: Snapshot, query: Query) -> PageContent:
    """`snapshot` is that of `main`, and the query says which board to show."""
    found = _of_board(snapshot.on(query.board_id or MAIN), query)
    if snapshot.season.boards is None:
        return found
    found.picker, found.boards_searched = picker.choices(snapshot, query), bool(query.board_search)
    if query.player_id and not query.search:
        found.player_boards = picker.of_player(snapshot, query.player_id, query)
    changed = amendment.changed_boards(found.final) if found.final else []
    found.more_amended_boards = len(changed) > amendment.MOST_LISTED
    found.amended_boards = [
        (picker.label(snapshot.season.board_rules, board_id), query.in_world.on(board_id).link())
        for board_id in changed[: amendment.MOST_LISTED]
        if board_id != found.snapshot.board_id
    ]
    return found


def _of_board(snapshot: Snapshot, query: Query) -> PageContent:
    board, season, rules = snapshot.board, snapshot.season, snapshot.rules
    player_id = None if query.search else query.player_id
    matches = search.find(snapshot, query.search, query.region, query.after) if query.search else None
    podium: list[MemberRow] = []
    player = outsider = None
    if matches:
        listed = rows.of(snapshot, matches.members, query)
    elif player_id and (listed := _neighbors(snapshot, player_id, query)):
        player = next(row for row in listed if row.player_id == player_id)
    elif player_id and not (outsider := _outsider(snapshot, player_id, query)):
        listed = []
    else:
        listed = _places(snapshot, query)
        if listed and listed[0].position == 1:
            podium, listed = listed[:PODIUM], listed[PODIUM:]
    final = revisions.get(season, snapshot.revision) if snapshot.revision else None
    return PageContent(
        snapshot=snapshot,
        total=board.total(),
        regions=sorted({*regions.listed(snapshot), *filter(None, [query.region])}),
        tiers=[TierLine(tier["name"], tiers.conditions(tier, rules.order, rules.text)) for tier in snapshot.tiers],
        final=final,
        podium=podium,
        rows=listed,
        matches=matches,
        player=player,
        top_percent=top_percent(player.rank, board.total()) if player else None,
        chart=chart.of(queries.distribution(snapshot, BANDS), player.score if player else None),
        pager=None if matches else pager.of(podium + listed, board.total(), query),
        search_pager=pager.of_search(matches, query) if matches else None,
        amendment=amendment.of(final, snapshot.board_id) if final else None,
        outsider=outsider,
        file_needs_key=final is not None and revisions.names_erased_player(final),
        divisions=cohort.divisions(snapshot),
        cohort=cohort.of(snapshot, player.player_id, query) if player else None,
    )


def _places(snapshot: Snapshot, query: Query) -> list[MemberRow]:
    """A position beyond the end gives the last places. One more is read, to learn whether the last shares a rank."""
    first, total = query.from_position, snapshot.board.total()
    if first > total:
        first = max(1, total - query.top + 1)
    return rows.of(snapshot, snapshot.board.page_from(first, query.top + 1), query)[: query.top]


def _neighbors(snapshot: Snapshot, player_id: str, query: Query) -> list[MemberRow]:
    """Here too, one more is read than is shown."""
    listed = rows.of(snapshot, snapshot.board.around(player_id, RADIUS + 1), query)
    position = next((row.position for row in listed if row.player_id == player_id), 0)
    return [row for row in listed if abs(row.position - position) <= RADIUS]


def _outsider(snapshot: Snapshot, player_id: str, query: Query) -> MemberRow | None:
    members = [member for member in snapshot.world.members([player_id]) if member.rank] if query.region else []
    in_world = rows.of(replace(snapshot, board=snapshot.world), members, query.in_world)
    return in_world[0] if in_world else None


def top_percent(rank: int, total: int) -> str:
    """Two digits, rounded up: nobody is told that they are in a share that they have missed, or in the top 0%."""
    return f"{Context(prec=2, rounding=ROUND_CEILING).divide(100 * rank, total).normalize():f}"
