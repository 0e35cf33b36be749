"""Stand-ins for names of the first release's `scores` package that Rankbook itself no longer needs."""

from collections.abc import Collection
from datetime import datetime

from scores.corrections import held_results
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import epoch_reader
from scores.models import LateResult
from scores.rules import Result
from seasons.models import Season

Known = dict[tuple[str, str], Result]


def newest_epochs(season_ids: Collection[int]) -> dict[int, int]:
    return {season_id: epoch_reader.newest_epoch(Season(pk=season_id)) for season_id in season_ids}


def apply_held(season: Season, request: CorrectionRequest, *, actor: str, now: datetime) -> LateResult:
    return held_results.apply_all(season, [request], actor=actor, now=now)[0]
