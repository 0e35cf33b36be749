"""Corrections: new ledger entries that mend a standing. The API, the admin and disputes all come through here."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.conf import settings
from django.db import transaction
from msgspec.structs import replace

from scores.corrections import kinds, parsing
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import writer
from scores.ledger.writer import LedgerWriter
from scores.models import Correction, SeriesBan
from scores.rules import Standing
from seasons import audit, series
from seasons.boards import standing_key
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.locks import LockedSeason
from seasons.models import AuditEvent, Event, Season

T = TypeVar("T")


class Applied(NamedTuple):
    correction: Correction
    duplicate: bool


class ApprovalNeeded(Invalid):
    def __init__(self) -> None:
        super().__init__("the final is fixed, so somebody other than requested_by must approve.", field="approved_by")


def second_approver() -> bool:
    return bool(settings.RANKBOOK_SECOND_APPROVER)


def needs_approval(season: Season | LockedSeason) -> bool:
    """From the moment that the final's version is fixed, a correction amends what may have been paid on."""
    return season.high_water is not None and second_approver()


def parse(items: Sequence[object], *, actor: str, now: datetime) -> list[CorrectionRequest]:
    if not 0 < len(items) <= values.MAX_BATCH:
        raise Invalid(f"send 1 to {values.MAX_BATCH:,}.", field="corrections")
    parsed = []
    for number, item in enumerate(items):
        try:
            parsed.append(parsing.correction(item, actor=actor, now=now))
        except Invalid as problem:
            raise Invalid(problem.detail, field=f"corrections[{number}]") from None
    return parsed


def apply(
    season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime, dry_run: bool = False
) -> list[Applied]:
    """Make all the corrections or none, in one epoch and so in one revision. A dry run stores nothing."""

    def work(ledgers: dict[int, LedgerWriter]) -> list[Applied]:
        applied = _correct(ledgers[season.pk], batch, actor, now)
        fresh = [request for request, done in zip(batch, applied, strict=True) if not done.duplicate]
        new_series_bans = [request for request in fresh if request.params.get("whole_series")]
        to_store = [done.correction for done in applied if not done.duplicate]
        for number, ledger in ledgers.items():
            if number != season.pk and ledger.season.high_water is None:
                to_store += _copy_bans(ledger, new_series_bans, season, actor, now)
        if not dry_run:
            for ledger in ledgers.values():
                ledger.write()
            _store(to_store)
            _keep_for_later_seasons(season, new_series_bans, actor)
        return applied

    return _with_ledgers(season, batch, work)


def lock(season: Season, batch: Sequence[CorrectionRequest]) -> LockedSeason:
    """Take the locks that `apply` takes, so that no result reaches the players until the caller's transaction ends."""

    def work(ledgers: dict[int, LedgerWriter]) -> LockedSeason:
        own = ledgers[season.pk]
        for request in batch:
            own.reserve(request.player_id)
        own.write()
        return own.season

    return _with_ledgers(season, batch, work)


def changes_board(season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> bool:
    """Whether the corrections would change any line of the season's boards. Nothing is stored."""

    def work(ledgers: dict[int, LedgerWriter]) -> bool:
        own = ledgers[season.pk]
        _correct(own, batch, actor, now)
        before = {
            standing_key(e.board_id, e.player_id): Standing(
                e.old_score, e.old_achieved_at, region=e.old_region, banned=e.old_banned, tiebreakers=e.old_tiebreakers
            )
            for e in reversed(own.entries)
        }
        return any(_line(own.standings[key]) != _line(standing) for key, standing in before.items())

    return _with_ledgers(season, batch, work)


def _line(standing: Standing) -> tuple[object, ...] | None:
    shown = (standing.score, standing.tiebreakers, standing.achieved_at, standing.region)
    return None if standing.shown_score is None else shown


def _with_ledgers(
    season: Season, batch: Sequence[CorrectionRequest], work: Callable[[dict[int, LedgerWriter]], T]
) -> T:
    """Run `work` with the batch's players locked in every season that the batch writes to."""
    players, keys = {request.player_id for request in batch}, {request.key for request in batch}

    def opened(locked: dict[int, LockedSeason]) -> T:
        return work({number: LedgerWriter(locked[number], players, keys=keys) for number in locked})

    if not any(request.params.get("whole_series") for request in batch):
        return writer.transact([season.pk], players, opened)
    if not season.series_id:
        raise Invalid("this season is not part of a series.", field="whole_series")
    with transaction.atomic():
        others = series.locked(season.series_id).seasons.filter(high_water=None).values_list("pk", flat=True)
        return writer.transact({season.pk, *others}, players, opened)


def _correct(ledger: LedgerWriter, batch: Sequence[CorrectionRequest], actor: str, now: datetime) -> list[Applied]:
    stored = Correction.objects.filter(season_id=ledger.season.id, correction_id__in=[r.correction_id for r in batch])
    known = {correction.correction_id: correction for correction in stored}
    corrector = kinds.CorrectionWriter(ledger, batch, actor=actor, now=now)
    applied = []
    for request in batch:
        if first := known.get(request.correction_id):
            if (first.kind, first.player_id, first.params) != (request.kind, request.player_id, request.params):
                detail = f"{request.correction_id!r} names another correction. Use a new id."
                raise Problem("correction_conflict", detail, field="correction_id")
            applied.append(Applied(first, duplicate=True))
            continue
        if needs_approval(ledger.season) and request.approved_by.casefold() in ("", request.requested_by.casefold()):
            raise ApprovalNeeded
        old = ledger.standing(request.player_id, request.board_id)
        corrector.apply(request)
        new = ledger.standing(request.player_id, request.board_id)
        made = known[request.correction_id] = Correction(
            season_id=ledger.season.id,
            **{field: getattr(request, field) for field in request.__struct_fields__},
            actor=actor,
            created_at=now,
            epoch=ledger.season.open_epoch,
            old_score=old.shown_score,
            new_score=new.shown_score,
        )
        made.old_tiebreakers, made.new_tiebreakers = old.tiebreakers, new.tiebreakers
        applied.append(Applied(made, duplicate=False))
    return applied


def _copy_bans(
    ledger: LedgerWriter, bans: Sequence[CorrectionRequest], origin: Season, actor: str, now: datetime
) -> list[Correction]:
    """The same bans in another live season of the series, under ids that name where they were made."""
    copies = [replace(request, correction_id=f"{origin.slug}:{request.correction_id}") for request in bans]
    return [done.correction for done in _correct(ledger, copies, actor, now) if not done.duplicate]


def _keep_for_later_seasons(season: Season, bans: Sequence[CorrectionRequest], actor: str) -> None:
    if not bans:
        return
    assert season.series_id
    last = {request.player_id: request for request in bans}
    SeriesBan.objects.filter(series_id=season.series_id, player_id__in=last).delete()
    SeriesBan.objects.bulk_create(
        SeriesBan(
            series_id=season.series_id,
            player_id=player,
            details={**kinds.details(request, actor), "season_id": season.slug},
        )
        for player, request in last.items()
        if request.kind == "ban"
    )


def _store(corrections: Sequence[Correction]) -> None:
    Correction.objects.bulk_create(corrections)
    seasons = Season.objects.in_bulk({correction.season_id for correction in corrections})
    records, events = [], []
    for correction in corrections:
        season, player, kind = seasons[correction.season_id], correction.player_id, correction.kind
        announced = ("correction_id", "reason", "requested_by", "approved_by", "old_score", "new_score")
        facts = {field: getattr(correction, field) for field in announced}
        details = {"evidence": correction.evidence, **facts, **correction.params}
        action, version = f"correction.{kind}", correction.epoch
        records.append(
            AuditEvent(action=action, actor=correction.actor, season=season, player_id=player, details=details)
        )
        facts |= {"board_id": correction.board_id, "leaderboard_version": version}
        if kind == "set_division":
            facts["division"] = correction.params["division"]
        events.append(audit.event("correction.applied", season, kind=kind, player_id=player, **facts))
    AuditEvent.objects.bulk_create(records)
    Event.objects.bulk_create(events)
