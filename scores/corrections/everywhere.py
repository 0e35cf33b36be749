"""Stores a global correction, and carries it into one season's ledger. Each step may be repeated, by anybody."""

import uuid
from datetime import datetime

from django.db import transaction

from scores.corrections import batches, parsing, redaction
from scores.corrections.parsing import CorrectionRequest, Justification
from scores.ledger import global_bans
from scores.models import Correction, Entry, GlobalCorrection, StandingRow
from seasons import audit
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import Problem
from seasons.locks import LockedSeason
from seasons.models import Season

Kind = GlobalCorrection.Kind
ACTIONS = {Kind.BAN: "player.banned", Kind.UNBAN: "player.unbanned", Kind.ERASE: "player.erased"}
_JUSTIFICATION = ("reason", "evidence", "requested_by", "approved_by")


@transaction.atomic
def record(
    kind: str, player_id: str, justification: Justification, *, actor: str, now: datetime
) -> tuple[GlobalCorrection, bool]:
    """Give the correction, and whether it is new."""
    asked = parsing.build(kind, values.player_id(player_id), {}, justification, actor=actor)
    why = {field: getattr(asked, field) for field in _JUSTIFICATION}
    fields = {"kind": kind, "player_id": player_id, **why, "actor": actor, "created_at": now}
    stored, new = GlobalCorrection.objects.get_or_create(correction_id=asked.correction_id, defaults=fields)
    if (stored.kind, stored.player_id) != (kind, player_id):
        detail = f"{asked.correction_id!r} names another correction. Use a new id."
        raise Problem("correction_conflict", detail, field="correction_id")
    if new:
        audit.record(ACTIONS[Kind(kind)], actor=actor, player_id=player_id, correction_id=asked.correction_id, **why)
    return stored, new


def made_in(correction: GlobalCorrection) -> list[str]:
    """The ids of the seasons in which it changed the player's standing."""
    seasons = list(Season.objects.values_list("pk", flat=True))
    theirs = Correction.objects.filter(season__in=seasons, player_id=correction.player_id)
    made = theirs.filter(params__global_correction_id=correction.correction_id)
    return list(made.order_by("season").values_list("season__slug", flat=True))


@transaction.atomic
def carry_into(season: Season, correction: GlobalCorrection, *, now: datetime) -> None:
    """Call this for a season in which the player has an entry, and which is not archived."""
    locked = batches.lock(season, [_request(season, correction)])
    # Once it is finished, the player's next result is a later one, which a slow second caller must leave alone.
    if not GlobalCorrection.objects.filter(pk=correction.pk, finished_at=None).exists():
        return
    if correction.kind == Kind.ERASE:
        redaction.of_results(season, correction.player_id)
    if locked.high_water is None and (due := _due(locked, correction)):
        batches.apply(season, [_request(season, due)], actor=due.actor, now=now)


def carry_unfinished_into(season: Season, *, now: datetime) -> None:
    """Call this before the final is fixed. After a crash, the close may come sooner than the worker that resumes."""
    for correction in GlobalCorrection.objects.filter(finished_at=None).order_by("id"):
        if StandingRow.objects.filter(season=season, player_id=correction.player_id, epoch__gt=0).exists():
            carry_into(season, correction, now=now)


def _due(season: LockedSeason, correction: GlobalCorrection) -> GlobalCorrection | None:
    """A ban or an unban brings the season in line with the newest of them, so two that cross cannot undo each other."""
    player = correction.player_id
    theirs = {"season_id": season.id, "player_id": player}
    if correction.kind == Kind.ERASE:
        newest_kind = Entry.objects.filter(**theirs).order_by("-epoch", "-id").values_list("kind", flat=True).first()
        return None if newest_kind == "erase" else correction
    newest = GlobalCorrection.objects.filter(player_id=player).exclude(kind=Kind.ERASE).latest("id")
    banned = StandingRow.objects.filter(**theirs, board_id=MAIN, banned=True).exists()
    if newest.kind == Kind.BAN:
        return None if banned else newest
    return newest if banned and not global_bans.has_own_ban(season.id, player) else None


def _request(season: Season, correction: GlobalCorrection) -> CorrectionRequest:
    correction_id = f"global:{correction.correction_id}"
    # Any caller may have used the id, and must not be able to ward off a ban with it.
    taken = Correction.objects.filter(season=season, correction_id=correction_id).exists()
    if taken or len(correction_id.encode()) > values.MAX_ID_BYTES:  # A backend sends it back as after_correction_id.
        correction_id = f"global:{uuid.uuid4().hex}"
    params = {**global_bans.EVERYWHERE, "global_correction_id": correction.correction_id}
    why = (getattr(correction, field) for field in _JUSTIFICATION)
    return CorrectionRequest(correction_id, correction.kind, correction.player_id, params, *why)
