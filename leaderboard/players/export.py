"""Everything that Rankbook holds about one player, as JSON. It is streamed, so that any amount fits in memory."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.db.models import Q, QuerySet
from msgspec import Meta, Struct

from leaderboard.finals import revisions
from leaderboard.models import Final, FinalMetadata, Seat
from leaderboard.uploads import redaction as upload_redaction
from scores.corrections import redaction
from scores.models import (
    Approval,
    Correction,
    Dispute,
    DisputeNote,
    Entry,
    GlobalCorrection,
    LateResult,
    Profile,
    SeriesBan,
    StandingRow,
)
from scores.players import whereabouts
from seasons import audit
from seasons.models import AuditEvent, Season

PAGE = 1000
CHUNK_BYTES = 2**16

Record = dict[str, Any]
Records = list[Record]


class PlayerExport(Struct):
    """Each list has the stored records, with their columns."""

    player_id: str
    exported_at: datetime
    profile: Record | None
    archived_seasons: Annotated[list[str], Meta(description="Those whose archive's files may have entries of theirs.")]
    standings: Records
    entries: Annotated[Records, Meta(description="Results, with their metadata, and corrections.")]
    final_places: Annotated[Records, Meta(description="Their line on each board of each revision.")]
    final_metadata: Annotated[Records, Meta(description="What the finals of archived seasons show.")]
    seats: Records
    late_results: Records
    refusals: Records
    corrections: Records
    series_bans: Records
    global_corrections: Records
    disputes: Records
    dispute_notes: Records
    approvals: Annotated[Records, Meta(description="Each with only this player's corrections.")]
    webhook_events: Records
    import_reports: Annotated[Records, Meta(description="The lines of uploads' reports that name them.")]
    audit_events: Records


def stream(player_id: str, *, actor: str, now: datetime) -> Iterator[bytes]:
    """A download that breaks off is not valid JSON."""
    audit.record("player.exported", actor=actor, player_id=player_id)
    seasons = whereabouts.seasons_of(player_id, Season.objects.all())
    head = {
        "player_id": player_id,
        "exported_at": now,
        "profile": Profile.objects.filter(pk=player_id).values("display_name", "avatar_url", "region").first(),
        "archived_seasons": _archived_seasons(player_id, seasons),
    }
    return _chunks(_json(head, _lists(player_id, seasons)))


def _archived_seasons(player_id: str, played: list[Season]) -> list[str]:
    """A player who was banned on arrival is only in the files, so this has every season that such a ban may reach."""
    corrections = Correction.objects.filter(season__in=played, player_id=player_id)
    series_bans = corrections.filter(kind="ban", params__whole_series=True)
    may_have = Q(pk__in=[season.pk for season in played]) | Q(series__in=series_bans.values("season__series"))
    global_bans = GlobalCorrection.objects.filter(player_id=player_id, kind=GlobalCorrection.Kind.BAN)
    if first := global_bans.order_by("id").first():
        may_have |= Q(pk__in=Final.objects.filter(created_at__gte=first.created_at).values("season"))
    return list(Season.objects.filter(may_have).exclude(archived_at=None).order_by("pk").values_list("slug", flat=True))


def _lists(player_id: str, seasons: list[Season]) -> dict[str, Iterable[Record]]:
    slugs = dict(Season.objects.values_list("pk", "slug"))
    theirs = {"player_id": player_id, "season__in": list(slugs)}

    def records(rows: QuerySet[Any], key: str = "id") -> Iterator[Record]:
        for row in _paged(rows.values(), key):
            row.pop("lane", None)  # It only says where the row is stored.
            yield row | {name: slugs.get(row[name]) for name in ("season_id", "previous_season_id") if name in row}

    def by_season(rows: QuerySet[Any], key: str) -> Iterator[Record]:
        for season in seasons:
            yield from records(rows.filter(season=season, player_id=player_id), key)

    approvals = Approval.objects.filter(corrections__contains=[{"player_id": player_id}])
    return {
        "standings": by_season(StandingRow.objects.filter(epoch__gt=0), "board_id"),
        "entries": by_season(Entry.objects.all(), "id"),
        "final_places": (place for season in seasons for place in _final_places(season, player_id)),
        "final_metadata": (
            row
            for season in seasons
            for revision in season.finals.values_list("revision", flat=True)
            for row in records(
                FinalMetadata.objects.filter(season=season, player_id=player_id, revision=revision), "board_id"
            )
        ),
        "seats": records(Seat.objects.filter(player_id=player_id), "season_id"),
        "late_results": records(LateResult.objects.filter(player_id=player_id)),
        "refusals": records(redaction.refusals_of(player_id)),
        "corrections": records(Correction.objects.filter(**theirs)),
        "series_bans": (
            {"series_id": ban.series.slug, **ban.details} for ban in SeriesBan.objects.filter(player_id=player_id)
        ),
        "global_corrections": records(GlobalCorrection.objects.filter(player_id=player_id)),
        "disputes": records(Dispute.objects.filter(**theirs)),
        "dispute_notes": records(DisputeNote.objects.filter(dispute__in=Dispute.objects.filter(**theirs))),
        "approvals": (
            row | {"corrections": [asked for asked in row["corrections"] if asked["player_id"] == player_id]}
            for row in records(approvals)
        ),
        "webhook_events": records(redaction.events_of(player_id)),
        "import_reports": upload_redaction.mentions(player_id),
        "audit_events": records(AuditEvent.objects.filter(player_id=player_id)),
    }


def _final_places(season: Season, player_id: str) -> Iterator[Record]:
    for board_id in revisions.boards_of(season, player_id):
        for final, placing in revisions.placings(season, player_id, board_id):
            if placing:
                where = {"season_id": season.slug, "revision": final.revision, "board_id": board_id}
                yield where | msgspec.to_builtins(placing)


def _paged(rows: QuerySet[Any, Record], key: str) -> Iterator[Record]:
    """Each page is a query of its own, as the thread and the connection may change between two chunks of a reply."""
    page = list(rows.order_by(key)[:PAGE])
    while page:
        yield from page
        page = list(rows.filter(**{f"{key}__gt": page[-1][key]}).order_by(key)[:PAGE]) if len(page) == PAGE else []


def _json(head: Record, lists: dict[str, Iterable[Record]]) -> Iterator[bytes]:
    yield msgspec.json.encode(head).removesuffix(b"}")
    for name, records in lists.items():
        yield f',\n"{name}":['.encode()
        for number, record in enumerate(records):
            yield (b",\n" if number else b"\n") + msgspec.json.encode(record)
        yield b"]"
    yield b"}\n"


def _chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
