"""Finds where else a result that is being revoked counts: on other boards, or in a weekly season beside a daily."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q

from scores.corrections import player_lists, result_names
from scores.corrections.parsing import CorrectionRequest
from scores.models import Entry
from seasons.boards import standing_key
from seasons.models import Season

MAX_SEARCHED = 100
MARGIN = timedelta(days=1)  # A season may have accepted the result late, or had it forwarded.


class OtherSeason(NamedTuple):
    season: Season
    results: list[Entry]
    batch: list[CorrectionRequest]  # The same revokes, for these results.


def find(season: Season, batch: Sequence[CorrectionRequest]) -> list[OtherSeason]:
    """Search the newest seasons that ran at the results' time. A result is known by its player and its event_id.

    A board on which the result goes on counting in this season is left alone in the others too.
    """
    revokes = {request.player_id: request for request in batch if request.kind == "revoke"}
    wanted = _wanted(batch)
    own = _results([season], wanted)
    if not own:
        return []
    others = _running(season, own)
    found: dict[int, list[Entry]] = defaultdict(list)
    kept = {(_key(entry), entry.event_id) for entry in on_other_boards(season, batch)}
    for entry in _results(others, wanted):
        if (_key(entry), entry.event_id) not in kept:
            found[entry.season_id].append(entry)
    offers = (_offer(other, found[other.pk], revokes) for other in others if other.pk in found)
    return [offer for offer in offers if offer.results]


def on_other_boards(season: Season, batch: Sequence[CorrectionRequest]) -> list[Entry]:
    """This season's results that have a revoked one's player and event_id, and that go on counting."""
    if season.boards is None:
        return []
    going = {(asked.key, event) for asked in batch if asked.kind == "revoke" for event in asked.params["event_ids"]}
    return _counting(season, [e for e in _results([season], _wanted(batch)) if (_key(e), e.event_id) not in going])


def _wanted(batch: Sequence[CorrectionRequest]) -> set[tuple[str, str]]:
    return {
        (asked.player_id, event) for asked in batch if asked.kind == "revoke" for event in asked.params["event_ids"]
    }


def _key(entry: Entry) -> str:
    return standing_key(entry.board_id, entry.player_id)


def _counting(season: Season, results: Sequence[Entry]) -> list[Entry]:
    revoked = player_lists.revoked_events(season, {entry.player_id for entry in results})
    return [entry for entry in results if entry.event_id not in revoked[_key(entry)]]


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
    counting = _counting(season, results)
    events: dict[tuple[str, str], list[str]] = defaultdict(list)
    for entry in counting:
        events[entry.player_id, entry.board_id].append(str(entry.event_id))
    batch = [result_names.revoke_on(board, own, like=revokes[player]) for (player, board), own in events.items()]
    return OtherSeason(season, counting, batch)
