"""Any past rank, recomputed from the ledger."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import OperationalError, transaction
from msgspec import Struct
from psycopg.errors import QueryCanceled

from scores.ledger import archived
from scores.models import Entry
from seasons import epochs
from seasons.common import raw_sql, values
from seasons.common.errors import Invalid, NotFound, Unavailable
from seasons.models import Season

CLOCK_TOLERANCE = timedelta(seconds=5)  # A caller's clock may be this far ahead when it asks about now.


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


def version_at(season: Season, at: datetime, *, now: datetime) -> int:
    if values.instant(at, "at") > now + CLOCK_TOLERANCE:
        raise Invalid("that time is in the future, so it has no rank yet.", field="at")
    return epochs.version_at(season, at)


def rank(season: Season, player_id: str, version: int, region: str | None = None) -> PastRank:
    """`season` must be fresh from the database, as it says which versions are sealed."""
    with archived.reading_ledger(season):
        if version > season.sealed_epoch:
            detail = f"the newest is {season.sealed_epoch}."
            raise NotFound("version_not_found", detail, field="version", current_version=season.sealed_epoch)
        last = Entry.objects.filter(season=season, player_id=player_id, epoch__lte=version).order_by("-id").first()
        if last and (last.new_banned or last.new_score is None or region not in (None, last.new_region)):
            last = None
        timed = season.ties == "first_to_reach"
        total, better, before = _count(
            season=season.pk,
            version=version,
            region=region,
            sign=-1 if season.order == "desc" else 1,
            timed=timed,
            player=player_id,
            score=last and last.new_score,
            at=last and last.new_achieved_at,
        )
        found = PastRank(season.slug, version, epochs.sealed_at(season, version), total, player_id)
        if last:
            found.score, found.achieved_at, found.position = last.new_score, last.new_achieved_at, before + 1
            found.rank = (before if timed else better) + 1
            found.top_percent = 100 * found.rank / total
        return found


def _count(**params: object) -> raw_sql.Row:
    limit = settings.RANKBOOK_PAST_RANK_SECONDS
    try:
        with transaction.atomic():
            raw_sql.results(f"SET LOCAL statement_timeout = {max(1, int(limit * 1000))}")
            return raw_sql.rows(raw_sql.load("scores.ledger", "past_rank"), params)[0]
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        detail = f"Recomputing this rank took more than {limit:g} s. Try again, or raise RANKBOOK_PAST_RANK_SECONDS."
        raise Unavailable("query_timeout", detail) from None
