"""The change feed: every entry of the sealed epochs, in order."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from scores import presence
from seasons import statements
from seasons.models import Season

Mark = tuple[int, int]  # epoch, entry id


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
    params = {"season": season.pk, "epoch": mark[0], "id": mark[1], "sealed": season.sealed_epoch, "limit": limit + 1}
    with presence.of_ledger(season):
        rows = statements.rows(statements.load("scores", "feed"), params)
    page = rows[:limit]
    return [Change(season.slug, *row[1:]) for row in page], (page[-1][6], page[-1][0]) if page else mark, page != rows
