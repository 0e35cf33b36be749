"""Finds the other seasons in which a result that is being revoked also counts, such as a weekly beside a daily."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q
from msgspec.structs import replace

from scores.corrections import player_lists
from scores.corrections.parsing import CorrectionRequest
from scores.models import Entry
from seasons.models import Season

MAX_SEARCHED = 100
MARGIN = timedelta(days=1)  # A season may have accepted the result late, or had it forwarded.


class OtherSeason(NamedTuple):
    season: Season
    results: list[Entry]
    batch: list[CorrectionRequest]  # The same revokes, for these results.


def find(season: Season, batch: Sequence[CorrectionRequest]) -> list[OtherSeason]:
    """Search the newest seasons that ran at the results' time. A result is known by its player and its event_id."""
    revokes = {request.player_id: request for request in batch if request.kind == "revoke"}
    wanted = {(player, event) for player, request in revokes.items() for event in request.params["event_ids"]}
    own = _results([season], wanted)
    if not own:
        return []
    others = _running(season, own)
    found: dict[int, list[Entry]] = defaultdict(list)
    for entry in _results(others, wanted):
        found[entry.season_id].append(entry)
    offers = (_offer(other, found[other.pk], revokes) for other in others if other.pk in found)
    return [offer for offer in offers if offer.results]


def _results(seasons: Sequence[Season], wanted: set[tuple[str, str]]) -> list[Entry]:
    players, events = {player for player, _ in wanted}, {event for _, event in wanted}
    entries = Entry.objects.filter(season__in=seasons, player_id__in=players, event_id__in=events, kind="result")
    return [entry for entry in entries.defer("metadata").order_by("id") if (entry.player_id, entry.event_id) in wanted]


def _running(season: Season, results: Sequence[Entry]) -> list[Season]:
    first = min(entry.finished_at or entry.recorded_at for entry in results) - MARGIN
    last = max(entry.recorded_at for entry in results) + MARGIN
    apart = Q(cutoff_at__lt=first) | Q(starts_at__gt=last) | Q(pk=season.pk)
    return list(Season.objects.filter(archived_at=None).exclude(apart).order_by("-pk")[:MAX_SEARCHED])


def _offer(season: Season, results: Sequence[Entry], revokes: dict[str, CorrectionRequest]) -> OtherSeason:
    revoked = player_lists.revoked_events(season, {entry.player_id for entry in results})
    counting = [entry for entry in results if entry.event_id not in revoked[entry.player_id]]
    events: dict[str, list[str]] = defaultdict(list)
    for entry in counting:
        events[entry.player_id].append(str(entry.event_id))
    batch = [replace(revokes[player], params={"event_ids": sorted(own)}) for player, own in events.items()]
    return OtherSeason(season, counting, batch)
