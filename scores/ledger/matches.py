"""Records an atomic batch, such as one match's results on several boards: all of it in one version, or none."""

from collections.abc import Sequence
from datetime import datetime

from scores.ledger import decisions, series_duplicates, writer
from scores.ledger.decisions import BatchDecider, Outcome
from scores.ledger.writer import LedgerWriter
from scores.rules import Result
from seasons import catalog, series
from seasons.common.errors import Invalid, Problem
from seasons.locks import LockedSeason
from seasons.models import Season, Series


def submit(name: str, items: Sequence[Result | Problem], *, now: datetime) -> list[Outcome]:
    """A Problem among the items stands for one that was not valid. If any outcome is a Problem, nothing was counted."""
    found = catalog.find(name)
    if isinstance(found, Season):
        return _apply(found, items, now, routed=False)
    items = [time_required() if isinstance(item, Result) and not item.time_sent else item for item in items]
    while True:
        period = _period(found.series, [item for item in items if isinstance(item, Result)], now)
        if period is None:
            return [item if isinstance(item, Problem) else before_first_period() for item in items]
        try:
            return _apply(period, items, now, routed=True)
        except decisions.Rerouted:
            continue


def time_required() -> Problem:
    return Invalid("is required when writing to a series, as it picks the season.", field="finished_at")


def before_first_period() -> Problem:
    return Problem("season_not_open", "is before the series' first season.", field="finished_at")


def _period(recurring: Series, results: Sequence[Result], now: datetime) -> Season | None:
    """The period of the last result to finish, unless this is a retry. Any other period's results are refused there."""
    period = series.season_holding(recurring, max(r.finished_at for r in results), now) if results else None
    earlier = period and series_duplicates.recorded_elsewhere(period, dict(enumerate(results)))
    return earlier[0] if earlier else period


def _apply(season: Season, items: Sequence[Result | Problem], now: datetime, *, routed: bool) -> list[Outcome]:
    results = [item for item in items if isinstance(item, Result)]
    players = {result.player_id for result in results}

    def work(locked: dict[int, LockedSeason]) -> list[Outcome]:
        if routed and season.cutoff != locked[season.pk].cutoff:
            raise decisions.Rerouted
        # A late result is neither held nor forwarded, as that would part it from the rest of its match.
        rules = locked[season.pk]._replace(late_policy="reject")
        decider = BatchDecider(LedgerWriter(rules, players, results), results)
        outcomes = [decider.decide(item, now, None) if isinstance(item, Result) else item for item in items]
        if any(isinstance(outcome, Problem) for outcome in outcomes):
            decider = BatchDecider(LedgerWriter(rules, players, results), results)  # It forgets what was accepted.
            outcomes = [_rejected(decider, *pair) for pair in zip(items, outcomes, strict=True)]
        decider.write()
        return outcomes

    return writer.transact([season.pk], players, work)


def _rejected(decider: BatchDecider, item: Result | Problem, outcome: Outcome) -> Outcome:
    """What becomes of an item when its batch is rejected. One that was recorded before keeps its first reply."""
    if isinstance(item, Problem):
        return item
    if isinstance(outcome, Problem):
        return decider.refuse(item, outcome)
    others = Problem("batch_rejected", "Another result of its atomic batch was rejected, so this one does not count.")
    first = decider.known.first_reply(item)
    return decider.told(item, first) if first else decider.refuse(item, others)
