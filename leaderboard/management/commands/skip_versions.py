from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from leaderboard.index.errors import IndexFailure
from leaderboard.publishing import version_skipping
from seasons import commands, series
from seasons.models import Season


class Command(commands.RankbookCommand):
    help = (
        "After a restore from backup, move every season's version past those that were served since the dump. "
        "Live seasons answer 503 until their indexes are rebuilt. It can be repeated."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        series.extend_all(timezone.now())  # Periods that were made since the dump come back under the same ids.
        for season in Season.objects.order_by("pk"):
            try:
                version = version_skipping.skip(season, actor=self.actor, now=timezone.now())
            except IndexFailure as error:
                raise CommandError(f"Redis failed at {season.slug}. Start it, and run this again: {error}") from error
            self.stdout.write(f"{season.slug} goes on from version {version}.")
