"""Bans, unbans or erases a player in every season. After any failure, the next run carries on from what is stored."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import OperationalError
from django.utils import timezone

from leaderboard.finals import kept_metadata
from leaderboard.jobs import leases
from leaderboard.uploads import redaction as upload_redaction
from scores.corrections import everywhere, redaction
from scores.corrections.parsing import Justification
from scores.models import GlobalCorrection, Profile
from scores.players import profiles, whereabouts
from seasons import epochs
from seasons.common.errors import Gone, NotFound, Unavailable
from seasons.models import Season

log = logging.getLogger(__name__)

LEFT_TO_ITS_CALLER = timedelta(seconds=5)
AT_ONCE = 100


class Outcome(NamedTuple):
    correction: GlobalCorrection
    duplicate: bool
    seasons: list[str]  # those in which it has changed a standing


def apply(kind: str, player_id: str, justification: Justification, *, actor: str, now: datetime) -> Outcome:
    """If a store is busy or down, the correction is given back unfinished, and a worker finishes it."""
    correction, new = everywhere.record(kind, player_id, justification, actor=actor, now=now)
    _try_to_finish(correction)
    correction.refresh_from_db()
    return Outcome(correction, not new, everywhere.made_in(correction))


def finish_interrupted(now: datetime) -> None:
    waiting = GlobalCorrection.objects.filter(finished_at=None, created_at__lt=now - LEFT_TO_ITS_CALLER)
    if interrupted := list(waiting.order_by("id")[:AT_ONCE]):
        with leases.lease("global-corrections") as held:
            for correction in interrupted if held else ():
                _try_to_finish(correction)


def _try_to_finish(correction: GlobalCorrection) -> None:
    try:
        if not correction.finished_at:
            _finish(correction)
    except (OperationalError, Unavailable) as error:
        log.warning("The global %s %s is not finished yet: %s", correction.kind, correction.correction_id, error)


def _finish(correction: GlobalCorrection) -> None:
    player_id, erasing = correction.player_id, correction.kind == GlobalCorrection.Kind.ERASE
    # A write that began before the correction was stored may be adding the player to a season.
    epochs.wait_for_all_writers()
    if erasing:
        name = Profile.objects.filter(pk=player_id).values_list("display_name", flat=True).first()
        upload_redaction.redact(player_id, name)
        profiles.erase(player_id, actor=correction.actor)
        redaction.of_records(player_id)  # This comes first too, as accepting a held result copies its metadata.
    seasons = Season.objects.filter(archived_at=None)
    for season in whereabouts.seasons_of(player_id, seasons if erasing else seasons.filter(high_water=None)):
        with suppress(Gone, NotFound):  # It has just been archived or deleted.
            everywhere.carry_into(season, correction, now=timezone.now())
    if erasing:
        redaction.of_records(player_id)
        kept_metadata.erase(player_id)
    GlobalCorrection.objects.filter(pk=correction.pk, finished_at=None).update(finished_at=timezone.now())
