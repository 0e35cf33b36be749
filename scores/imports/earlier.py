"""What earlier imports left behind: their records in the audit trail, and their results in the ledger."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from django.db.models import Max, Min, Q, QuerySet

from scores.imports.external_sort import Staged, run_of
from scores.imports.lookalikes import Imported
from scores.imports.staging import DERIVED_PREFIX
from scores.imports.times import microseconds
from scores.models import Entry, LateResult
from scores.rules import Result
from seasons.boards import standing_key
from seasons.models import AuditEvent, Season

STARTED = "import.started"


class EarlierImports:
    """Only results with a derived event id count. Held and forwarded ones are among them."""

    def __init__(self, seasons: Collection[Season]) -> None:
        derived = Q(season__in=[season.pk for season in seasons], event_id__startswith=DERIVED_PREFIX)
        self._boards = {season.pk: season.board_rules for season in seasons}
        self._entries = Entry.objects.filter(derived)
        self._late = LateResult.objects.filter(derived).exclude(state=LateResult.State.ACCEPTED)
        series = list({season.series.slug for season in seasons if season.series})
        into = Q(season__in=seasons) | Q(season=None, details__into__in=series)
        self._starts: QuerySet[AuditEvent] = AuditEvent.objects.filter(into, action=STARTED).order_by("id")

    def of_players(self, players: Collection[str]) -> Iterator[Imported]:
        columns = ("player_id", "event_id", "score", "match_id", "finished_at", "time_sent")
        entries = self._entries.filter(player_id__in=players).values_list(*columns, "season", "board_id", "tiebreakers")
        for player, event, score, match, finished_at, timed, season, board, values in entries.iterator():
            run = run_of(score, self._boards[season].get(board).named(values)) if values else score
            yield Imported(standing_key(board, player), event, run, match, microseconds(finished_at), timed)
        for sent in self._late.filter(player_id__in=players).values_list("result", flat=True).iterator():
            late = msgspec.convert(sent, Result)
            at, run = microseconds(late.finished_at), run_of(late.score, late.tiebreakers)
            yield Imported(late.key, late.event_id, run, late.match_id, at, late.time_sent)

    def more_results_than(self, count: int) -> bool:
        return self._entries[: count + 1].count() + self._late[: count + 1].count() > count

    def with_fingerprint(self, fingerprint: str) -> dict[str, Any] | None:
        """The details of the last import that began to write exactly these rows."""
        found = self._starts.filter(details__fingerprint=fingerprint).last()
        return dict(found.details) if found else None

    def written_without_fingerprint(self, rows: int, source: str, sample: Collection[Staged]) -> bool:
        """Look for an import by the first release, which has no fingerprint, by its size and its name or time."""
        entries = self._entries.filter(
            player_id__in=[row.player_id for row in sample], event_id__in=[row.event_id for row in sample]
        )
        first, last = entries.aggregate(Min("recorded_at"), Max("recorded_at")).values()
        for start in self._starts.filter(details__rows=rows).exclude(details__has_key="fingerprint").iterator():
            if start.details["source"] == source:
                return True
            if first and start.at <= first and not self._starts.filter(id__gt=start.pk, at__lte=last).exists():
                return True
        return False
