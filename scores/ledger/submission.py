"""The one way in for results, whether they come by HTTP, from a file or from Kafka."""

from collections.abc import Sequence
from datetime import datetime

from scores import validation
from scores.ledger import decisions, matches, series_duplicates
from scores.ledger.decisions import Outcome
from scores.rules import Result
from seasons import catalog, series
from seasons.common.errors import Gone, Invalid
from seasons.models import Season, Series
from seasons.reach import EVERYTHING, Reach


def submit_raw(
    name: str,
    items: Sequence[object],
    *,
    now: datetime,
    shared: bool = False,
    atomic: bool = False,
    reach: Reach = EVERYTHING,
) -> list[Outcome]:
    """Validate and submit decoded JSON. `shared` says that the items are several callers'.

    A bad item stops no other, unless the batch is `atomic`.
    """
    checked: list[Result | Invalid] = []
    for item in items:
        try:
            checked.append(validation.result(item, now=now))
        except Invalid as problem:
            checked.append(problem)
    if atomic:
        return matches.submit(name, checked, now=now)
    valid = [item for item in checked if isinstance(item, Result)]
    outcomes = iter(submit(name, valid, now=now, shared=shared, reach=reach))
    return [next(outcomes) if isinstance(item, Result) else item for item in checked]


def submit(
    name: str, results: Sequence[Result], *, now: datetime, shared: bool = False, reach: Reach = EVERYTHING
) -> list[Outcome]:
    """`name` is a season or a series. Returns after the commit, with one outcome for each result."""
    found = catalog.find(name)
    if isinstance(found, Season):
        return decisions.apply(found.pk, results, now=now, shared=shared, reach=reach) if results else []
    return _submit_to_series(found.series, results, now, shared)


def _submit_to_series(recurring: Series, results: Sequence[Result], now: datetime, shared: bool) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    waiting = []
    for place, result in enumerate(results):
        if result.time_sent:
            waiting.append(place)
        else:
            outcomes[place] = matches.time_required()
    while waiting:
        # Routed afresh for each season: an operator may close a period early while the batch is on its way.
        season = series.season_holding(recurring, results[waiting[0]].finished_at, now)
        if season is None:
            outcomes[waiting.pop(0)] = matches.before_first_period()
            continue
        places = [waiting[0], *(place for place in waiting[1:] if season.holds(results[place].finished_at))]
        if earlier := series_duplicates.recorded_elsewhere(season, {place: results[place] for place in places}):
            season, places = earlier
        try:
            sent = [results[place] for place in places]
            batch = decisions.apply(season.pk, sent, now=now, routed_by=season, shared=shared)
        except decisions.Rerouted:
            continue
        except Gone as problem:
            batch = [problem] * len(places)
        outcomes.update(zip(places, batch, strict=True))
        waiting = [place for place in waiting if place not in outcomes]
    return [outcomes[place] for place in range(len(results))]
