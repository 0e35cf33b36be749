"""The change feed: every entry of the sealed epochs, in order."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from scores.ledger import archived
from seasons import epochs
from seasons.common import raw_sql
from seasons.common.errors import Gone
from seasons.models import Season

Mark = tuple[int, ...]  # epoch, entry id and, unless it is the start (0, 0), the time of that epoch's seal


class Change(Struct):
    season_id: str
    player_id: str
    old_score: int | None
    new_score: Annotated[int | None, Meta(description="Null while the player is not on the board.")]
    score_version: int
    event_id: str | None
    leaderboard_version: int
    committed_at: datetime
    kind: str
    achieved_at: datetime | None
    region: str | None
    correction_id: str | None


def after(season: Season, mark: Mark, *, limit: int) -> tuple[list[Change], Mark, bool]:
    """A page, the mark to go on from, and whether more is waiting. `season` must be fresh from the database."""
    epoch, entry, *seal = mark
    params = {"season": season.pk, "epoch": epoch, "id": entry, "sealed": season.sealed_epoch, "limit": limit + 1}
    with archived.reading_ledger(season):
        rows = raw_sql.rows(raw_sql.load("scores.ledger", "change_feed"), params)
    # A database that is put back to a backup gives out the same epochs and ids again, for other entries.
    if seal and (epoch > season.sealed_epoch or seal != [_stamp(epochs.sealed_at(season, epoch))]):
        detail = "follows changes that the database lost in a restore. Replay the feed from its start."
        raise Gone("cursor_expired", detail, field="cursor")
    changes = [Change(season.slug, *row[1:]) for row in rows[:limit]]
    if changes:
        mark = (changes[-1].leaderboard_version, rows[len(changes) - 1][0], _stamp(changes[-1].committed_at))
    return changes, mark, len(rows) > limit


def _stamp(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
