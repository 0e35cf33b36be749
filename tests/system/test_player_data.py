"""A global correction, against real workers."""

from tests.support.client import ok, unique
from tests.support.stack import wait_for

# This is all that a web process leaves behind if it dies right after storing the ban.
RECORD = """
from django.utils import timezone
from scores.corrections import everywhere, parsing
everywhere.record("ban", {!r}, parsing.Justification(reason="Cheating."), actor="tests", now=timezone.now())
"""


def test_the_workers_finish_a_ban_whose_caller_died(service):
    season, player = service.make_season(), unique()
    season.fill({player: 9, "amy": 5})
    service.run("shell", "--command", RECORD.format(player), check=True)
    wait_for(lambda: season.ranks() == [("amy", 5, 1)])
    wait_for(
        lambda: ok(service.api.get(f"/internal/v1/players/{player}/export"))["global_corrections"][0]["finished_at"]
    )
