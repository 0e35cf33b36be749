"""The change feed: every entry of the sealed epochs, in order."""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType, convert

from scores.ledger import archived
from seasons import epochs
from seasons.boards import MAIN
from seasons.common import paging, raw_sql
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
    board_id: str = MAIN
    tiebreakers: Annotated[dict[str, int] | UnsetType, Meta(description="Those that go with new_score.")] = UNSET
    division: Annotated[str | UnsetType, Meta(description="Only for set_division.")] = UNSET


def after(season: Season, mark: Mark, *, limit: int) -> tuple[list[Change], Mark, bool]:
    """A page, the mark to go on from, and whether more is waiting. `season` must be fresh from the database."""
    epoch, entry, *seal = mark
    params = {"season": season.pk, "epoch": epoch, "id": entry, "sealed": season.sealed_epoch}
    sql = raw_sql.load("scores.ledger", "change_feed")
    with archived.reading_ledger(season):
        rows, more = paging.page(lambda count: raw_sql.records(sql, {**params, "limit": count}), limit, _mark)
    # A database that is put back to a backup gives out the same epochs and ids again, for other entries.
    if seal and (epoch > season.sealed_epoch or seal != [_stamp(epochs.sealed_at(season, epoch))]):
        detail = "follows changes that the database lost in a restore. Replay the feed from its start."
        raise Gone("cursor_expired", detail, field="cursor")
    return [_change(season, row) for row in rows], _mark(rows[-1]) if rows else mark, more is not None


def _change(season: Season, row: raw_sql.Record) -> Change:
    columns = row.pop("tiebreakers")
    named = {"tiebreakers": season.board_rules.get(row["board_id"]).named(columns)} if columns else {}
    if row["division"] is None:
        del row["division"]
    return convert({**row, **named, "season_id": season.slug}, Change)


def _mark(row: raw_sql.Record) -> Mark:
    return row["leaderboard_version"], row["id"], _stamp(row["committed_at"])


def _stamp(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
