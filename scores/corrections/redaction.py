"""Removes an erased player's text from the ledger and from the records around it.

The database's guards allow exactly these changes, and only for a player who has an erasure.
"""

import json
from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from scores.models import Correction, Entry, GlobalCorrection, LateResult, Refusal
from seasons.common import raw_sql
from seasons.models import Event, Season

ERASED = "Erased."


def of_results(season: Season, player_id: str) -> None:
    theirs = Entry.objects.filter(season=season, player_id=player_id, kind="result", metadata__isnull=False)
    theirs.update(metadata=None)


def of_restored_ledger(season: Season) -> None:
    """An archive's files still hold what has been erased since they were written."""
    raw_sql.results(raw_sql.load("scores.corrections", "redact_restored"), {"season": season.pk})


def of_records(player_id: str) -> None:
    """Their late results, disputes, refusals and webhook events."""
    params = {"player": player_id, "erased": ERASED, "seasons": _all_seasons()}
    raw_sql.results(raw_sql.load("scores.corrections", "redact_records"), params)
    refusals_of(player_id).exclude(detail=ERASED).update(detail=ERASED, message="")
    events_of(player_id).update(payload=RawSQL("payload || jsonb_build_object('reason', %s::text)", [ERASED]))


def events_of(player_id: str) -> QuerySet[Event]:
    """Only a correction's announcement names a player. Events are indexed by their season."""
    corrected = Correction.objects.filter(season__in=_all_seasons(), player_id=player_id)
    slugs = list(corrected.values_list("season__slug", flat=True).distinct())
    return Event.objects.filter(payload__season_id__in=slugs, payload__contains={"player_id": player_id})


def refusals_of(player_id: str) -> QuerySet[Refusal]:
    """A queue's message that could not be read has no player, but its text may name one."""
    quoted = {json.dumps(player_id), json.dumps(player_id, ensure_ascii=False)}
    named = Q(player_id="") & Q(*(Q(message__contains=text) for text in quoted), _connector=Q.OR)
    anywhere = Q(season__in=_all_seasons()) | Q(season=None)
    return Refusal.objects.filter(anywhere, Q(player_id=player_id) | named, player_id__in=[player_id, ""])


def erased_among(player_ids: Collection[str]) -> list[str]:
    return list(_erasures().filter(player_id__in=player_ids).values_list("player_id", flat=True).distinct())


def erased_since_cutoff(season: Season) -> QuerySet[GlobalCorrection]:
    """The erasures that may have left a player in the season's final. An earlier one cleared their standings."""
    return _erasures().exclude(finished_at__lt=season.cutoff)


def from_before_erasure(late_ids: Collection[int]) -> set[int]:
    """Those of the late results whose player has been erased since they came."""
    erasures = _erasures().filter(player_id=OuterRef("player_id"))
    since = erasures.filter(Q(finished_at=None) | Q(finished_at__gte=OuterRef("at")))
    return set(LateResult.objects.filter(Exists(since), pk__in=late_ids).values_list("pk", flat=True))


def _erasures() -> QuerySet[GlobalCorrection]:
    return GlobalCorrection.objects.filter(kind=GlobalCorrection.Kind.ERASE)


def _all_seasons() -> list[int]:
    return list(Season.objects.values_list("pk", flat=True))
