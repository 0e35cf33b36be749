"""What the demo's seasons share."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from scores.ledger import submission
from seasons.common.errors import Problem

ACTOR = "demo"
LIVE = "demo"
WEEKLY = "demo-weekly"
RACING = "demo-racing"
LEAGUE = "demo-league"
TIERS = [
    {"name": "Grandmaster", "max_rank": 10},
    {"name": "Diamond", "top_percent": 1},
    {"name": "Gold", "top_percent": 10},
    {"name": "Silver", "top_percent": 40},
    {"name": "Bronze", "top_percent": 100},
]


def send(season_id: str, results: Sequence[dict[str, Any]], *, atomic: bool = False) -> None:
    """Submits results in the same way as the API, and raises the first refusal."""
    for outcome in submission.submit_raw(season_id, results, now=timezone.now(), atomic=atomic):
        if isinstance(outcome, Problem):
            raise outcome
