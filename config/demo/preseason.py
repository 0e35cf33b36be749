"""A season that is over: its winner cheated, a dispute was upheld, and the final was amended."""

import random

from django.db import transaction
from django.utils import timezone

from config.demo import players
from config.demo.seasons import ACTOR, LIVE, TIERS, send
from leaderboard.finals import revisions
from scores.corrections import approvals, disputes
from scores.models import Dispute
from seasons import definitions, lifecycle
from seasons.models import Season

SLUG = "demo-preseason"
MOST_PLAYERS = 1000
CHEAT, SUSPECT = players.id_of(7), players.id_of(3)


@transaction.atomic
def play(count: int) -> None:
    """Creates, fills and closes the season. The workers then make its final."""
    if Season.objects.filter(slug=SLUG).exists():
        return
    rules = {"name": "Demo Arena: Preseason", "tiers": TIERS, "public": True, "grace_seconds": 0, "next_slug": LIVE}
    season = definitions.create(actor=ACTOR, now=timezone.now(), slug=SLUG, **rules)
    rng = random.Random(0)
    entrants = [players.numbered(number) for number in range(1, min(count, MOST_PLAYERS) + 1)]
    for match in ("round-1", "round-2"):
        results = [{"player_id": p.id, "region": p.region, "score": p.skill + rng.randrange(200)} for p in entrants]
        send(SLUG, [{"event_id": match, "match_id": match, **result} for result in results])
    send(SLUG, [{"event_id": "round-3", "match_id": "round-3", "player_id": CHEAT, "score": 9999}])
    lifecycle.close(season, actor=ACTOR, now=timezone.now())


@transaction.atomic
def amend() -> None:
    """Revokes the cheat's result once the season is final, and leaves another dispute open for the visitor."""
    season, now = Season.objects.get(slug=SLUG), timezone.now()
    if Dispute.objects.filter(season=season, token=ACTOR).exists():
        return
    revisions.record_payout(revisions.get(season, 1), "preseason-rewards", actor="reward-service", now=now)
    dispute = disputes.open_dispute(
        season,
        CHEAT,
        event_ids=["round-3"],
        reason="The winning score is more than three times the runner-up's.",
        evidence="The replay of round-3 lasts 11 seconds.",
        token=ACTOR,
        actor="support",
        now=now,
    )
    disputes.add_note(dispute, "Anti-cheat confirms a modified client in this match.", actor="support", now=now)
    if waiting := disputes.uphold(dispute, reason="Modified client.", actor="operator", now=now):
        approvals.approve(waiting, actor="admin", now=now)
    reason = "Opponents report that this player's round-2 was played by somebody else."
    disputes.open_dispute(season, SUSPECT, event_ids=["round-2"], reason=reason, actor="support", now=now)
