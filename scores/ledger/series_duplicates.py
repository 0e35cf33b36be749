"""Keeps one result from counting in two periods of a series.

An early close or the end of a pause changes which period holds a moment, so a result's time alone does not say where it
was first recorded. Within a series, a result is known by its player, board, event_id and finished_at.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F, Q

from scores import validation
from scores.rules import Result
from seasons.common import raw_sql
from seasons.common.errors import Gone, Problem
from seasons.locks import LockedSeason
from seasons.models import Season

# How far past an early cutoff a result that was already accepted can lie: a sender's clock, and the close's own wait.
OVERHANG = 2 * validation.CLOCK_SKEW


class Copy(NamedTuple):
    season_id: int
    counted: bool  # False while it is held, and once it is rejected


def recorded_elsewhere(period: Season, results: dict[int, Result]) -> tuple[Season, list[int]] | None:
    """Another period that has some of these results while `period` has not, and their keys. A retry goes back there."""
    assert period.series_id
    keys = list(results)
    found = _find(period.series_id, list(results.values()), without=period.pk)
    keys = [keys[place] for place in found]
    by_season = defaultdict(list)
    for place, copies in _find(period.series_id, [results[key] for key in keys]).items():
        if all(copy.season_id != period.pk for copy in copies):
            by_season[min(copies, key=lambda copy: (not copy.counted, copy.season_id)).season_id].append(keys[place])
    return (Season.objects.get(pk=min(by_season)), sorted(by_season[min(by_season)])) if by_season else None


def check_not_counted(period: LockedSeason, held: Sequence[Result]) -> None:
    """Refuse held results that another period has counted. Hold the series' lock, as two periods may hold one."""
    if not period.series_id or not held:
        return
    for place, copies in _find(period.series_id, held, without=period.id).items():
        if counted := [copy.season_id for copy in copies if copy.counted]:
            other = Season.objects.get(pk=counted[0])
            detail = f"The result {held[place].event_id!r} was already counted through {other.slug}. Reject this copy."
            raise Problem("already_counted", detail)
    for other in _on_time_for(period.series_id, held, without=period.id):
        if other.archived_at:
            detail = f"{other.slug} may have counted this result, and is archived. Run `rankbook restore_season` first."
            raise Gone("season_archived", detail)


def _find(series_id: int, results: Sequence[Result], *, without: int = 0) -> dict[int, list[Copy]]:
    """The copies that the series has of each result, by its index in `results`."""
    if not results:
        return {}
    params = {
        "series": series_id,
        "without": without,
        "periods": [period.pk for period in _on_time_for(series_id, results, without=without)],
        "players": raw_sql.text_array(result.player_id for result in results),
        "boards": raw_sql.text_array(result.board_id for result in results),
        "events": raw_sql.text_array(result.event_id for result in results),
        "times": raw_sql.text_array(result.finished_at.isoformat() for result in results),
    }
    found = defaultdict(list)
    for place, season_id, counted in raw_sql.rows(raw_sql.load("scores.ledger", "series_duplicates"), params):
        found[place].append(Copy(season_id, counted))
    return found


def _on_time_for(series_id: int, results: Sequence[Result], *, without: int) -> list[Season]:
    """The periods that can have accepted one of these at once. Any other has it as a late result, or not at all."""
    times = [result.finished_at for result in results]
    first = min(times)
    cut_short = Q(cutoff_at__lt=F("ends_at"))
    reaching = (cut_short & Q(cutoff_at__gte=first - OVERHANG)) | (~cut_short & Q(ends_at__gt=first))
    return list(Season.objects.filter(reaching, series_id=series_id, starts_at__lte=max(times)).exclude(pk=without))
