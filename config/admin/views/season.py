"""A season's page: its board, where it is in its life, and what can be done to it now."""

from dataclasses import dataclass
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from config.admin import pending_work, season_health
from config.admin.pages import page, show
from leaderboard.index.ranks import Member
from leaderboard.jobs import progress
from leaderboard.models import Publication
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot
from scores.ledger import activity
from scores.models import Correction
from scores.players import profiles
from seasons import lifecycle, tiers
from seasons.models import Season, State

TOP = 10
LATEST = 6
BANDS = 50
JOBS = {"close": "Closing", "amendment": "Amending", "rebuild": "Rebuilding", "manual": "Checking", "audit": "Checking"}


@dataclass
class BoardSummary:
    """All from one version."""

    reading: season_health.IndexReading
    top: list[tuple[Member, str | None]]
    bands: list[queries.Band]
    tiers: list[tiers.Bound]

    @classmethod
    def of(cls, snapshot: Snapshot) -> "BoardSummary":
        top = [(member, queries.tier(snapshot, member)) for member in snapshot.world.page(None, TOP)]
        bounds = tiers.bounds(snapshot.tiers, snapshot.world.total())
        return cls(season_health.IndexReading.of(snapshot), top, queries.distribution(snapshot, BANDS), bounds)

    @property
    def tallest(self) -> int:
        return max(band.players for band in self.bands)


def legal(season: Season) -> set[str]:
    """The operations that the season's state allows."""
    ended = season.state in (State.CLOSING, State.FINAL)
    allowed = {
        "close": not ended and not (season.series_id and season.state == State.SCHEDULED),
        "finalize": pending_work.to_finalize().filter(pk=season.pk).exists(),
        "correct": not season.archived_at,
        "rebuild": season.state in (State.OPEN, State.CLOSING),
        "verify": season.state != State.SCHEDULED,
    }
    return {name for name, holds in allowed.items() if holds}


def steps(season: Season, now: datetime) -> list[tuple[str, str]]:
    """The stages of a close, each done, current or ahead."""
    graceful = season.high_water is not None or bool(season.grace_ends_at and season.grace_ends_at <= now)
    final = season.state == State.FINAL
    stages = {"Cut off": True, "Grace period": graceful}
    if season.finalize == "manual":
        stages["Operator's review"] = final or lifecycle.is_due(season, now)
    stages |= {"Checks against the ledger": final, "Final": final}
    current = next((name for name, done in stages.items() if not done), None)
    return [(name, "done" if done else "current" if name == current else "ahead") for name, done in stages.items()]


@page()
def season(request: HttpRequest, season: Season) -> HttpResponse:
    now, index = timezone.now(), season_health.Index()
    glance = index.ask(season, BoardSummary.of)
    latest = activity.latest(season, LATEST)
    named = {entry.player_id for entry in latest} | {member.player_id for member, _ in (glance.top if glance else [])}
    reports = [] if index.down else [(label, progress.current(season, job)) for job, label in JOBS.items()]
    final, finals = season.state == State.FINAL, list(season.finals.prefetch_related("payouts").order_by("-revision"))
    return show(
        request,
        "season",
        season.name,
        season=season,
        glance=glance,
        trouble=index.trouble,
        cards=profiles.cards(named),
        rate=season_health.rate(season, now),
        legal=legal(season),
        steps=steps(season, now) if season.state == State.CLOSING else [],
        jobs=[(label, report) for label, report in reports if report],
        publication=Publication.objects.filter(season=season).first(),
        amending=final and Correction.objects.filter(season=season, epoch__gt=season.high_water or 0).exists(),
        finals=finals,
        paid=[each.revision for each in reversed(finals) if each.payouts.all()],
        runs=list(season.verifications.order_by("-id")[:5]),
        latest=latest,
        disputes=pending_work.tally(pending_work.disputes().filter(season=season)),
        approvals=pending_work.tally(pending_work.approvals().filter(season=season)),
        held=pending_work.tally(pending_work.held().filter(season=season)),
    )
