"""Decides what becomes of each result of a batch, as if they had been sent one by one."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from django.db import transaction
from django.db.models import Q
from msgspec import UNSET
from msgspec.structs import replace

from scores import rules
from scores.ledger import refusals, writer
from scores.ledger.writer import LedgerWriter
from scores.models import LateResult, Refusal
from scores.rules import Reply, Result, Timing
from seasons.common.errors import Problem, WouldWait
from seasons.common.retries import retry
from seasons.locks import LockedSeason
from seasons.models import Season
from seasons.reach import EVERYTHING, Reach

Outcome = Reply | Problem


class Rerouted(Exception):
    """The series would no longer choose this season: it was closed, or a pause has ended. Nothing was written."""


class _SuccessorNotLocked(Exception):
    """A late result goes on to the next season. Seasons are locked in order of id, so the batch starts again."""


def apply(
    season_id: int,
    results: Sequence[Result],
    *,
    now: datetime,
    routed_by: Season | None = None,
    shared: bool = False,
    reach: Reach = EVERYTHING,
) -> list[Outcome]:
    """Decide and write the results in one transaction. Every reply is for something that has been committed.

    A `shared` batch holds several callers' results, so it does not wait long for a player whom another write holds.
    That player's results are not decided, and get a `WouldWait`. A late result is forwarded only within `reach`.
    """
    try:
        return _apply(season_id, results, now, routed_by, shared, reach)
    except writer.PlayersLocked:
        locked = writer.locked_players(season_id, {result.player_id for result in results})
    # If the lock is not to be found, it is that of a row which is being inserted, and could be anybody's.
    free = [result for result in results if result.player_id not in locked] if locked else []
    outcomes = iter(apply(season_id, free, now=now, routed_by=routed_by, shared=True, reach=reach) if free else ())
    return [next(outcomes) if free and result.player_id not in locked else WouldWait() for result in results]


def _apply(
    season_id: int, results: Sequence[Result], now: datetime, routed_by: Season | None, shared: bool, reach: Reach
) -> list[Outcome]:
    players = {result.player_id for result in results}
    seasons, is_own_transaction = {season_id}, transaction.get_autocommit()

    def work(locked: dict[int, LockedSeason]) -> list[Outcome]:
        own = locked[season_id]
        if routed_by and routed_by.cutoff != own.cutoff:
            raise Rerouted
        wanted = _successor(own, results, now, reach)
        if wanted and wanted not in locked:
            seasons.add(wanted)
            raise _SuccessorNotLocked
        deciders = {
            number: BatchDecider(LedgerWriter(season, players, results), results)
            for number, season in locked.items()
            if number == season_id or (number == wanted and not season.archived_at)
        }
        outcomes = [deciders[season_id].decide(result, now, deciders.get(wanted or 0)) for result in results]
        if routed_by and deciders[season_id].late and _belongs_to_newer_period(routed_by, results, outcomes):
            raise Rerouted
        for decider in deciders.values():
            decider.write(last=is_own_transaction and len(deciders) == 1)
        return outcomes

    return retry(lambda: writer.transact(seasons, players, work, shared=shared), on=_SuccessorNotLocked)


def _belongs_to_newer_period(period: Season, results: Sequence[Result], outcomes: Sequence[Outcome]) -> bool:
    """Whether a period that was made since the routing holds a result that is about to be kept as late."""
    beyond = [
        result.finished_at
        for result, outcome in zip(results, outcomes, strict=True)
        if isinstance(outcome, Reply) and not outcome.duplicate and not period.holds(result.finished_at)
    ]
    later = Season.objects.filter(series=period.series, pk__gt=period.pk)
    return bool(beyond) and later.filter(starts_at__lte=max(beyond)).exists()


def _successor(season: LockedSeason, results: Sequence[Result], now: datetime, reach: Reach) -> int | None:
    if season.late_policy != "next_season" or all(rules.timing(season, r, now) != Timing.LATE for r in results):
        return None
    # A series' id stands for its current period.
    named = Q(slug=season.next_slug) | Q(series__slug=season.next_slug, starts_at__lte=now)
    found = Season.objects.filter(named).order_by("-pk").first()
    return found.pk if found and reach.covers(found.slug) else None


def record(ledger: LedgerWriter, result: Result, *, correction_id: str | None = None) -> Reply:
    """Count a result that has passed every check."""
    season, player = ledger.season, result.player_id
    board = ledger.boards.get(result.board_id)
    old, columns = ledger.standing(player, result.board_id), rules.columns(board, result.tiebreakers)
    new = rules.fold(board, old, result.score, result.finished_at, result.event_id, columns)
    rules.check_total(new, "score")
    if ledger.attempts:
        ledger.attempts.check(result)
    version = max(old.score_version + 1, result.sent_version or 0)
    new = replace(ledger.with_region(player, new, result.region), score_version=version)
    ledger.append(
        "result",
        player,
        new,
        result.board_id,
        event_id=result.event_id,
        score=result.score,
        tiebreakers=columns,
        finished_at=result.finished_at,
        time_sent=result.time_sent,
        sent_version=result.sent_version,
        match_id=result.match_id,
        correction_id=correction_id,
        metadata=result.metadata,
    )
    if ledger.attempts:
        ledger.attempts.use(result)
    changed = new.score != old.score or new.achieved_at != old.achieved_at or new.tiebreakers != old.tiebreakers
    slug, epoch, shown = season.slug, season.open_epoch, board.named(new.tiebreakers) or UNSET
    return Reply(
        "accepted", False, changed, slug, player, new.score, version, epoch, new.region, result.board_id, shown
    )


class BatchDecider:
    """Decides on a batch's results for one season, and gathers those that it holds or refuses."""

    def __init__(self, ledger: LedgerWriter, results: Sequence[Result]) -> None:
        self.ledger = ledger
        self.season = ledger.season
        self.refusals: list[Refusal] = []
        self.late: list[LateResult] = []
        self.known = ledger.known
        self.known.load_version_setters(
            {
                result.key
                for result in results
                if result.sent_version
                and result.sent_version == ledger.standings.get(result.key, writer.NO_STANDING).score_version
            }
        )

    def decide(self, result: Result, now: datetime, successor: "BatchDecider | None") -> Outcome:
        try:
            return self.told(result, self.known.first_reply(result) or self._take(result, now, successor))
        except Problem as problem:
            return self.refuse(result, problem)

    def _take(self, result: Result, now: datetime, successor: "BatchDecider | None") -> Reply:
        if rules.check_timing(self.season, result, now) is Timing.ON_TIME:
            return self._accept(result)
        return self._keep_late(result, successor.take_forwarded(result, now) if successor else None)

    def told(self, result: Result, reply: Reply) -> Reply:
        return self.ledger.attempts.told(result, reply) if self.ledger.attempts else reply

    def take_forwarded(self, result: Result, now: datetime) -> Reply | None:
        """Count a result that was late for the season before. Gives None if this season cannot take it either."""
        start = self.season.starts_at
        # It may have finished before this season began, but this season must have begun by now.
        arrival = replace(result, finished_at=max(result.finished_at, min(start, now))) if start else result
        if result.sent_version is not None or rules.timing(self.season, arrival, now) is not Timing.ON_TIME:
            return None
        try:
            reply = self.known.first_reply(result) or self._accept(result)
        except Problem:
            return None
        return replace(self.told(result, reply), outcome="forwarded") if reply.outcome == "accepted" else None

    def _accept(self, result: Result) -> Reply:
        if result.sent_version is not None:
            standing = self.ledger.standing(result.player_id, result.board_id)
            if refusal := rules.version_refusal(standing, result):
                raise refusal
        reply = record(self.ledger, result)
        self.known.add(result, reply)
        return reply

    def _keep_late(self, result: Result, forwarded: Reply | None) -> Reply:
        player = result.player_id
        reply = forwarded or Reply(
            "held", False, False, self.season.slug, player, None, None, None, None, result.board_id
        )
        self.ledger.reserve(player)
        self.known.add(result, reply)
        self.late.append(
            LateResult(
                season_id=self.season.id,
                player_id=player,
                board_id=result.board_id,
                event_id=result.event_id,
                result=msgspec.to_builtins(replace(result, source=None, message="")),
                reply=msgspec.to_builtins(reply),
                standing_score=self.ledger.standings.get(result.key, writer.NO_STANDING).score,
                state=reply.outcome,
            )
        )
        return reply

    def refuse(self, result: Result, problem: Problem) -> Problem:
        standing = self.ledger.standings.get(result.key, writer.NO_STANDING)
        refusal = refusals.of_result(self.season.id, result, problem, standing.score)
        if result.source:
            return refusals.Unrecorded(problem, refusal)
        self.refusals.append(refusal)
        return problem

    def write(self, *, last: bool = False) -> None:
        """`last` says that the transaction has nothing more to write, and may commit."""
        self.ledger.write(commit=last and not (self.late or self.refusals))
        if self.late:
            LateResult.objects.bulk_create(self.late)
        if self.refusals:
            refusals.record(self.refusals)
