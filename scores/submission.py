"""The one way in for results, whether they come by HTTP, from a file or from Kafka."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import F

from scores import intake, ledger
from scores.ledger import Outcome
from scores.models import Entry
from scores.rules import Result
from seasons import catalog, series
from seasons.errors import Gone, Invalid, Problem
from seasons.models import Season, Series

# How far past an early cutoff a result that was already accepted can lie: a sender's clock, and the close's own wait.
OVERHANG = 2 * intake.CLOCK_SKEW


def submit_raw(name: str, items: Sequence[object], *, now: datetime) -> list[Outcome]:
    """Validate and submit decoded JSON. A bad item stops no other."""
    checked: list[Result | Invalid] = []
    for item in items:
        try:
            checked.append(intake.result(item, now=now))
        except Invalid as problem:
            checked.append(problem)
    outcomes = iter(submit(name, [item for item in checked if isinstance(item, Result)], now=now))
    return [next(outcomes) if isinstance(item, Result) else item for item in checked]


def submit(name: str, results: Sequence[Result], *, now: datetime) -> list[Outcome]:
    """`name` is a season or a series. Returns after the commit, with one outcome for each result."""
    found = catalog.find(name)
    if isinstance(found, Season):
        return ledger.apply(found.pk, results, now=now) if results else []
    return _submit_to_series(found.series, results, now)


def _submit_to_series(recurring: Series, results: Sequence[Result], now: datetime) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    waiting = []
    for place, result in enumerate(results):
        if result.time_sent:
            waiting.append(place)
        else:
            outcomes[place] = Invalid("finished_at: is required when writing to a series, as it picks the season.")
    while waiting:
        # Routed afresh for each season: an operator may close a period early while the batch is on its way.
        season = series.season_holding(recurring, results[waiting[0]].finished_at, now)
        if season is None:
            outcomes[waiting.pop(0)] = Problem("season_not_open", "finished_at: is before the series' first season.")
            continue
        places = [waiting[0], *(place for place in waiting[1:] if season.holds(results[place].finished_at))]
        season, places = _accepted_earlier(season, {place: results[place] for place in places}) or (season, places)
        try:
            batch = ledger.apply(season.pk, [results[place] for place in places], now=now, routed_by=season)
        except ledger.Rerouted:
            continue
        except Gone as problem:
            batch = [problem] * len(places)
        outcomes.update(zip(places, batch, strict=True))
        waiting = [place for place in waiting if place not in outcomes]
    return [outcomes[place] for place in range(len(results))]


def _accepted_earlier(season: Season, results: dict[int, Result]) -> tuple[Season, list[int]] | None:
    """A period that had accepted some of these before an early close gave their time to `season`, and their places.

    A retry has to go back there, or it would count in both.
    """
    assert season.starts_at and season.series_id
    since = min(result.finished_at for result in results.values()) - OVERHANG
    if since > season.starts_at:
        return None
    earlier = Season.objects.filter(series_id=season.series_id, pk__lt=season.pk)
    keys = {place: (result.player_id, result.event_id, result.finished_at) for place, result in results.items()}
    for cut_short in earlier.filter(cutoff_at__gte=since, cutoff_at__lt=F("ends_at")):
        players, events, _ = zip(*keys.values(), strict=True)
        entries = Entry.objects.filter(season=cut_short, player_id__in=players, event_id__in=events)
        known = set(entries.values_list("player_id", "event_id", "finished_at"))
        if places := [place for place, key in keys.items() if key in known]:
            return cut_short, places
    return None
