"""Stand-ins for names of earlier releases' `scores` package that Rankbook itself no longer needs."""

from collections.abc import Collection, Sequence
from datetime import datetime

from scores.corrections import held_results
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import duplicates, epoch_reader, partitions
from scores.models import LateResult
from scores.rules import Result
from seasons.common import raw_sql
from seasons.models import Season

Known = dict[tuple[str, str], Result]


def newest_epochs(season_ids: Collection[int]) -> dict[int, int]:
    return {season_id: epoch_reader.newest_epoch(Season(pk=season_id)) for season_id in season_ids}


def known_results_query(season_id: int, results: Sequence[Result]) -> tuple[str, raw_sql.Params]:
    entries, late = duplicates.find(season_id, partitions.lane_count(season_id), results)
    sql = " UNION ALL ".join(entries.statements) or "SELECT WHERE false"
    return f"{sql};{late.statements[0]};", {**entries.params, **late.params}


def apply_held(season: Season, request: CorrectionRequest, *, actor: str, now: datetime) -> LateResult:
    return held_results.apply_all(season, [request], actor=actor, now=now)[0]
