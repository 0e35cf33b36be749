"""One player's record in a season: results, refusals, late results and corrections."""

import json
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from scores.corrections import held_results
from scores.ledger import archived, global_bans, series_bans
from scores.models import Correction, LateResult, StandingRow
from scores.models.corrections import PLAYER_WIDE
from seasons.boards import MAIN
from seasons.common import paging, raw_sql
from seasons.models import Season

Mark = tuple[str, int, int]  # a place in the record: time, table, id
LATE_RESULTS = 2  # that table's `source` in history.sql
JUSTIFICATION_FIELDS = (*series_bans.JUSTIFICATION_FIELDS, "event_ids", "division")


class HistoryItem(Struct):
    kind: Annotated[str, Meta(description="result, refusal, held, forwarded, region, repair, or a correction's kind")]
    at: datetime
    event_id: str | None
    match_id: str | None
    sent_score: int | None
    finished_at: datetime | None
    score: Annotated[int | None, Meta(description="The player's standing after this.")]
    achieved_at: datetime | None
    region: str | None
    banned: bool | None
    score_version: int | None
    leaderboard_version: int | None
    correction_id: str | None
    code: Annotated[str | None, Meta(description="A refusal's code, or what has become of a late result.")]
    detail: str | None
    revoked: bool = False
    metadata: dict[str, Any] | None = None
    reason: str | None = None
    evidence: str | None = None
    requested_by: str | None = None
    approved_by: str | None = None
    actor: str | None = None
    event_ids: list[str] | None = None
    count: Annotated[int | None, Meta(description="How often a refusal was given.")] = None
    last_at: Annotated[datetime | None, Meta(description="When it was last given.")] = None
    decided_by: Annotated[str | None, Meta(description="Who accepted or rejected a held result.")] = None
    decided_at: datetime | None = None
    why_held: str | None = None
    board_id: Annotated[str | None, Meta(description="Null for what holds on every board, such as a ban.")] = None
    division: str | None = None
    sent_tiebreakers: dict[str, int] | None = None
    tiebreakers: Annotated[dict[str, int] | None, Meta(description="Those that go with `score`.")] = None


def standing(season: Season, player_id: str, board_id: str = MAIN) -> StandingRow | None:
    return StandingRow.objects.filter(season=season, player_id=player_id, board_id=board_id, epoch__gt=0).first()


def any_standing(season: Season, player_id: str) -> StandingRow | None:
    """Each of a player's standings has their region and ban."""
    return StandingRow.objects.filter(season=season, player_id=player_id, epoch__gt=0).first()


def banned_from_series(season: Season, player_id: str) -> bool:
    """A period that was made after a series-wide ban records it only with the player's first entry."""
    return player_id in series_bans.inherited(season, [player_id])


def banned_on_arrival(season: Season, player_id: str) -> bool:
    """Whether a player who has no entry would be banned with their first."""
    return banned_from_series(season, player_id) or bool(global_bans.current([player_id]))


def series_ban(season: Season, player_id: str, row: StandingRow | None) -> dict[str, Any] | None:
    """The series-wide ban that holds in this period for a player whose standing is `row`."""
    if season.archived_at or (row and not row.banned):
        return None
    return series_bans.inherited(season, [player_id]).get(player_id)


def page(
    season: Season,
    player_id: str,
    *,
    limit: int,
    after: Mark | None = None,
    newest_first: bool = False,
    board_id: str | None = None,
) -> tuple[list[HistoryItem], Mark | None]:
    """A page, and where the next one starts. It has every board's items, unless `board_id` names one."""
    beyond, direction = ("<", "DESC") if newest_first else (">", "ASC")
    sql = raw_sql.load("scores.players", "history").format(beyond=beyond, direction=direction)
    at, source, number = after or (None, 0, 0)
    params = {"season": season.pk, "player": player_id, "at": at, "source": source, "id": number}
    params |= {"board": board_id, "player_wide": list(PLAYER_WIDE)}
    with archived.reading_ledger(season):
        rows, following = paging.page(lambda count: raw_sql.records(sql, {**params, "limit": count}), limit, _mark)
    revokes = Correction.objects.filter(season=season, player_id=player_id, kind="revoke")
    revoked = {
        (revoke.board_id, event) for revoke in revokes.only("kind", "params") for event in revoke.params["event_ids"]
    }
    decisions = _decisions([row["id"] for row in rows if row["source"] == LATE_RESULTS and row["kind"] == "held"])
    told = ({**row, **decisions.get(row["id"], {})} if row["source"] == LATE_RESULTS else row for row in rows)
    return [_item(season, row, revoked) for row in told], following


def _decisions(held_ids: list[int]) -> dict[int, dict[str, Any]]:
    """Why each result was held and, once it is decided, by whom, when and why."""
    held = list(LateResult.objects.filter(pk__in=held_ids))
    stories = held_results.stories(held)
    return {
        late.pk: {
            "why_held": stories[late.pk].why_held,
            "reason": stories[late.pk].reason or None,
            "decided_by": late.decided_by or None,
            "decided_at": late.decided_at,
        }
        for late in held
    }


def _mark(row: raw_sql.Record) -> Mark:
    return row["at"].isoformat(), row["source"], row["id"]


def _item(season: Season, row: raw_sql.Record, revoked: set[tuple[str | None, str]]) -> HistoryItem:
    """A result's metadata is the sender's own. A correction's holds its justification."""
    metadata = json.loads(row["metadata"] or "null")
    if board := season.board_rules.find(row["board_id"] or MAIN):
        row |= {field: board.named(row[field]) for field in ("sent_tiebreakers", "tiebreakers")}
    if row["kind"] == "result":
        return convert(
            {**row, "metadata": metadata, "revoked": (row["board_id"], row["event_id"]) in revoked}, HistoryItem
        )
    justification = {field: value for field, value in (metadata or {}).items() if field in JUSTIFICATION_FIELDS}
    return convert({**row, "metadata": None, **justification}, HistoryItem)
