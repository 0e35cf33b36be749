"""Any past rank, recomputed from the ledger."""

from collections import Counter
from datetime import datetime, timedelta

from django.conf import settings
from msgspec import UNSET, Struct, UnsetType

from scores.ledger import archived
from scores.models import Entry
from seasons import epochs
from seasons.boards import MAIN, BoardRules
from seasons.common import raw_sql, values
from seasons.common.errors import Invalid, NotFound
from seasons.models import Season

CLOCK_TOLERANCE = timedelta(seconds=5)  # A caller's clock may be this far ahead when it asks about now.
# Where another standing is. The second is level with this one, but comes earlier in the list.
_BETTER, _LISTED_FIRST, _BEHIND = range(3)


class PastRank(Struct):
    season_id: str
    leaderboard_version: int
    as_of: datetime
    total_players: int
    player_id: str
    score: int | None = None
    rank: int | None = None
    position: int | None = None
    achieved_at: datetime | None = None
    top_percent: float | None = None
    board_id: str = MAIN
    region: str | None = None
    tiebreakers: dict[str, int] | UnsetType | None = UNSET
    score_text: str | UnsetType | None = UNSET


def version_at(season: Season, at: datetime, *, now: datetime) -> int:
    if (at := values.instant(at, "at")) > now + CLOCK_TOLERANCE:
        raise Invalid("that time is in the future, so it has no rank yet.", field="at")
    return epochs.version_at(season, at)


def rank(season: Season, player_id: str, version: int, region: str | None = None, board_id: str = MAIN) -> PastRank:
    """`season` must be fresh from the database, as it says which versions are sealed."""
    board = season.board_rules.get(board_id)
    with archived.reading_ledger(season):
        if version > season.sealed_epoch:
            detail = f"the newest is {season.sealed_epoch}."
            raise NotFound("version_not_found", detail, field="version", current_version=season.sealed_epoch)
        own = Entry.objects.filter(season=season, player_id=player_id, board_id=board_id)
        last = own.filter(epoch__lte=version).order_by("-id").first()
        if last and (last.new_banned or last.new_score is None or region not in (None, last.new_region)):
            last = None
        timed = board.ties == "first_to_reach"
        places = _count(season, board, last, board=board_id, version=version, region=region, player=player_id)
        better, before = places[_BETTER], places[_BETTER] + places[_LISTED_FIRST]
        total = before + places[_BEHIND]
        as_of = epochs.sealed_at(season, version)
        found = PastRank(season.slug, version, as_of, total, player_id, board_id=board_id, region=region)
        if last:
            found.score, found.achieved_at, found.position = last.new_score, last.new_achieved_at, before + 1
            found.rank = (before if timed else better) + 1
            found.top_percent = 100 * found.rank / total
        if board.tiebreakers:
            found.tiebreakers = board.named(last.new_tiebreakers if last else None)
        if board.is_formatted:
            found.score_text = None if found.score is None else board.text(found.score)
        return found


def _count(season: Season, rules: BoardRules, own: Entry | None, **params: object) -> Counter[int]:
    """How many players were in each place."""

    def signed(score: str, tiebreakers: str) -> str:
        """The score and the tie-breakers, turned so that the better value is the smaller."""
        columns = [score, *(f"{tiebreakers}[{number}]" for number in range(1, len(rules.signs)))]
        return f"({', '.join(f'{column} * {sign}' for column, sign in zip(columns, rules.signs, strict=True))})"

    mine = signed("%(score)s::bigint", "(%(tiebreakers)s::bigint[])")

    def place(side: str) -> str:
        theirs, first = signed(f"{side}_score", f"{side}_tiebreakers"), "player_id < %(player)s"
        if rules.ties == "first_to_reach":
            first = f"({side}_achieved_at, player_id) < (%(at)s::timestamptz, %(player)s)"
        elsewhere = "" if params["region"] is None else f" OR {side}_region IS DISTINCT FROM %(region)s"
        return (
            f"CASE WHEN {side}_score IS NULL OR {side}_banned{elsewhere} THEN NULL "
            f"WHEN {theirs} < {mine} THEN {_BETTER} WHEN {theirs} = {mine} AND {first} THEN {_LISTED_FIRST} "
            f"ELSE {_BEHIND} END"
        )

    on_board = "true" if season.boards is None else "board_id = %(board)s"
    sql = raw_sql.load("scores.ledger", "past_rank").format(old=place("old"), new=place("new"), on_board=on_board)
    params |= {name: own and getattr(own, f"new_{name}") for name in ("score", "tiebreakers")}
    limit = settings.RANKBOOK_PAST_RANK_SECONDS
    detail = f"Recomputing this rank took more than {limit:g} s. Try again, or raise RANKBOOK_PAST_RANK_SECONDS."
    with raw_sql.time_limit(limit, detail):
        moves = raw_sql.rows(sql, {**params, "season": season.pk, "at": own and own.new_achieved_at})
    places = Counter[int]()
    for old, new, entries in moves:
        places[old] -= entries
        places[new] += entries
    return places
