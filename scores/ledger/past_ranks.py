"""Any past rank, recomputed from the ledger."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from operator import add, sub
from typing import NamedTuple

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


class Counts(NamedTuple):
    """A board's players, those with a better score or tie-breaker than a standing, and those listed before it."""

    total: int
    better: int
    before: int


# For the standing that an entry led to, it gives a recent version and the counts in it, if it knows them.
CountNow = Callable[[Entry | None], tuple[int, Counts] | None]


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


def rank(
    season: Season,
    player_id: str,
    version: int,
    region: str | None = None,
    board_id: str = MAIN,
    count_now: CountNow | None = None,
) -> PastRank:
    """`season` must be fresh from the database, as it says which versions are sealed.

    With `count_now`, the ledger is read from its start or from that recent version, whichever is nearer.
    """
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
        gained = partial(_gained, season, board, last, board=board_id, region=region, player=player_id)
        known, counts = (count_now and count_now(last)) or (0, Counts(0, 0, 0))
        if not _is_nearer(season, known, version):
            known, counts = 0, Counts(0, 0, 0)
        between = gained(after=min(known, version), version=max(known, version))
        total, better, before = map(add if known < version else sub, counts, between)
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


def _is_nearer(season: Season, known: int, version: int) -> bool:
    """Whether fewer entries lie between the two versions than before `version`, as far as their ids show."""
    if not 0 < known <= season.sealed_epoch:
        return False
    ids = Entry.objects.filter(season=season).order_by("epoch", "id").values_list("id", flat=True)
    first = ids.first() or 0
    at_known, at_version = (ids.filter(epoch__lte=epoch).last() or first for epoch in (known, version))
    return abs(at_known - at_version) <= at_version - first


def _gained(season: Season, rules: BoardRules, own: Entry | None, **params: object) -> Counts:
    """How the counts changed from the version `after` to `version`."""

    def signed(score: str, tiebreakers: str) -> str:
        """The score and the tie-breakers, turned so that the better value is the smaller."""
        columns = [score, *(f"{tiebreakers}[{number}]" for number in range(1, len(rules.signs)))]
        return f"({', '.join(f'{column} * {sign}' for column, sign in zip(columns, rules.signs, strict=True))})"

    mine = signed("%(score)s::bigint", "(%(tiebreakers)s::bigint[])")

    def conditions(side: str) -> list[str]:
        """For each of the counts, whether an entry's old or new standing belongs to it."""
        theirs, first = signed(f"{side}_score", f"{side}_tiebreakers"), "player_id < %(player)s"
        if rules.ties == "first_to_reach":
            first = f"({side}_achieved_at, player_id) < (%(at)s::timestamptz, %(player)s)"
        here = "" if params["region"] is None else f" AND {side}_region = %(region)s"
        ranked = f"{side}_score IS NOT NULL AND NOT {side}_banned{here}"
        listed_before = f"{theirs} <= {mine} AND ({theirs} < {mine} OR {first})"
        return [ranked, f"{theirs} < {mine} AND {ranked}", f"{listed_before} AND {ranked}"]

    pairs = zip(conditions("new"), conditions("old"), strict=True)
    sums = ", ".join(f"count(*) FILTER (WHERE {new}) - count(*) FILTER (WHERE {old})" for new, old in pairs)
    on_board = "true" if season.boards is None else "board_id = %(board)s"
    sql = raw_sql.load("scores.ledger", "past_rank").format(sums=sums, on_board=on_board)
    params |= {name: own and getattr(own, f"new_{name}") for name in ("score", "tiebreakers")}
    limit = settings.RANKBOOK_PAST_RANK_SECONDS
    detail = f"Recomputing this rank took more than {limit:g} s. Try again, or raise RANKBOOK_PAST_RANK_SECONDS."
    with raw_sql.time_limit(limit, detail):
        return Counts(*raw_sql.rows(sql, {**params, "season": season.pk, "at": own and own.new_achieved_at})[0])
