"""Keeps the metadata that a final shows while its ledger is archived. It is in no digest, so it can be erased."""

from collections.abc import Collection

from django.db import transaction

from leaderboard.models import FinalMetadata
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


def of_players(season: Season, revision: int, board_id: str, player_ids: Collection[str]) -> dict[str, Metadata]:
    rows = FinalMetadata.objects.filter(season=season, board_id=board_id, player_id__in=player_ids)
    return dict(rows.filter(revision__lte=revision).order_by("revision").values_list("player_id", "metadata"))
