"""Keeps the metadata that a final shows while its ledger is archived. It is in no digest, so it can be erased."""

from collections.abc import Collection

from django.db import transaction

from leaderboard.models import Archive, FinalMetadata
from scores.corrections import redaction
from scores.ledger import board_order, standing_metadata
from scores.ledger.standing_metadata import Metadata
from seasons.common import raw_sql
from seasons.models import Season


@transaction.atomic
def copy_from_ledger(season: Season) -> None:
    FinalMetadata.objects.filter(season=season).delete()
    if not standing_metadata.shown_on(season):
        return
    with board_order.rules_table(season):
        for final in season.finals.order_by("revision"):
            query, params = standing_metadata.query(season, final.version)
            keep = raw_sql.load("leaderboard.finals", "keep_metadata").format(query=query)
            raw_sql.results(keep, {**params, "revision": final.revision})


def erase(player_id: str) -> None:
    archived_once = list(Archive.objects.values_list("season", flat=True))
    FinalMetadata.objects.filter(season__in=archived_once, player_id=player_id).delete()


def erase_again(season: Season) -> None:
    """Call this once the season has its Archive row. An erasure before that may have missed the copy."""
    erased = redaction.erased_since_cutoff(season).values("player_id")
    FinalMetadata.objects.filter(season=season, player_id__in=erased).delete()


def of_players(season: Season, revision: int, board_id: str, player_ids: Collection[str]) -> dict[str, Metadata]:
    rows = FinalMetadata.objects.filter(season=season, board_id=board_id, player_id__in=player_ids)
    return dict(rows.filter(revision__lte=revision).order_by("revision").values_list("player_id", "metadata"))
