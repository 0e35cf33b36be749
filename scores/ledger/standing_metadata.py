"""Finds the metadata of the result that set a standing. It is read from the ledger, and is never in the index."""

from collections.abc import Collection
from typing import Any

import msgspec

from scores.ledger import archived, board_order, recompute
from seasons.boards import BoardRules
from seasons.common import raw_sql
from seasons.models import Season

SECONDS = 5

Metadata = dict[str, Any] | None


def _sql(rules: str) -> str:
    best = ", ".join(f"CASE WHEN policy = 'best' THEN {c} END" for c in [*board_order.signed_columns(), "finished_at"])
    return raw_sql.load("scores.ledger", "standing_metadata").format(counted=recompute.counted(rules), best=best)


def of_players(season: Season, board_id: str, version: int, player_ids: Collection[str]) -> dict[str, Metadata]:
    rules = season.board_rules.get(board_id)
    params = {**recompute.scope(season, version, player_ids), "shown": [rules.board_id]}
    detail = f"Finding the metadata took more than {SECONDS} s. Ask for fewer players."
    with archived.reading_ledger(season), raw_sql.time_limit(SECONDS, detail):
        return decoded(raw_sql.rows(_sql(board_order.one_board(board_id, rules)), params))


def decoded(rows: list[raw_sql.Row]) -> dict[str, Metadata]:
    return {player_id: metadata and msgspec.json.decode(metadata) for player_id, _, metadata in rows}


def shown_on(season: Season) -> list[BoardRules]:
    return [rules for rules in (season.board_rules.main, *season.board_rules.entries) if rules.show_metadata]


def query(season: Season, version: int) -> tuple[str, raw_sql.Params]:
    """For every player of every board that shows metadata. Run it inside `board_order.rules_table`."""
    shown = [rules.board_id for rules in shown_on(season)]
    return _sql(board_order.rules(season)), {**recompute.scope(season, version), "shown": shown}
