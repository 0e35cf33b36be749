"""A season's page: its board, its state, and what can be done to it now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from config.admin import board_lists, league_sizes, pending_work, season_health
from config.admin.pages import page, render_page
from config.admin.season_health import IndexReading
from leaderboard import deletion
from leaderboard.index.ranks import Member
from leaderboard.jobs import progress
from leaderboard.leagues import seating
from leaderboard.models import Publication
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot
from scores.ledger import activity
from scores.models import Correction, LateResult, Refusal
from scores.players import profiles
from seasons import board_editing, definitions, lifecycle, rule_warnings, tiers
from seasons.boards import MAIN
from seasons.models import Season, State

TOP = 10
LATEST = 6
BANDS = 50
JOBS = {"close": "Closing", "amendment": "Amending", "rebuild": "Rebuilding", "manual": "Checking", "audit": "Checking"}


@dataclass
class BoardSummary:
    """What a season's page shows of the board. All of it is read from one version."""

    reading: IndexReading
    top: list[tuple[Member, str | None]]
    bands: list[queries.Band]
    tiers: list[tuple[dict[str, Any], tiers.Bound]]

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> "BoardSummary":
        top = [(member, queries.tier(snapshot, member)) for member in snapshot.world.page(None, TOP)]
        bounds = list(zip(snapshot.tiers, tiers.bounds(snapshot.tiers, snapshot.world.total()), strict=True))
        return cls(IndexReading.from_snapshot(snapshot), top, queries.distribution(snapshot, BANDS), bounds)

    @property
    def tallest(self) -> int:
        return max(band.players for band in self.bands)


def closing_steps(season: Season, now: datetime) -> list[tuple[str, str]]:
    """List the stages of a close, and mark each as "done", "current" or "ahead"."""
    final = season.state == State.FINAL
    stages = {"Cut off": True, "Grace period": lifecycle.grace_is_over(season, now)}
    if season.finalize == "manual":
        stages["Operator's review"] = stages["Grace period"] and not lifecycle.awaits_operator(season)
    if season.league is not None and season.series_id:
        stages["Earlier finals"] = all(stages.values()) and not lifecycle.awaited_period(season)
        stages["Seating"] = all(stages.values()) and not seating.has_pending(season)
    stages |= {"Checks against the ledger": final, "Final": final}
    current = next((name for name, done in stages.items() if not done), None)
    return [(name, "done" if done else "current" if name == current else "ahead") for name, done in stages.items()]


def late_results(season: Season) -> dict[str, str]:
    """How many late results were refused and forwarded."""
    return {
        "refused": pending_work.capped_count(Refusal.objects.filter(season=season, code="season_closed")),
        "forwarded": pending_work.capped_count(
            LateResult.objects.filter(season=season, state=LateResult.State.FORWARDED)
        ),
    }


def _league(season: Season) -> dict[str, Any]:
    """Its sizes, the period whose final this one waits for, and the period that waits for this one."""
    if season.league is None:
        return {}
    awaited = lifecycle.awaited_period(season)
    following = Season.objects.filter(slug=season.next_slug).exclude(series=None).exclude(league=None)
    return {
        "sizes": league_sizes.of(season),
        "awaited": awaited,
        "awaited_needs_operator": awaited and lifecycle.awaits_operator(awaited),
        "held_up": following.filter(series=season.series_id, cancelled=False).first(),
    }


@page()
def season(request: HttpRequest, season: Season) -> HttpResponse:
    now, index = timezone.now(), season_health.PageReader()
    rules, boards = board_lists.query_board(request, season), board_lists.of_season(request, season)

    def read(snapshot: Snapshot) -> tuple[BoardSummary, dict[str, int]]:
        totals = board_lists.totals(snapshot, boards.rows) | {MAIN: snapshot.world.total()}
        return BoardSummary.from_snapshot(snapshot.on(rules.board_id)), totals

    board, totals = index.ask(season, read) or (None, {})
    latest = activity.latest(season, LATEST)
    named = {entry.player_id for entry in latest} | {member.player_id for member, _ in (board.top if board else [])}
    reports = [] if index.down else [(label, progress.current(season, job)) for job, label in JOBS.items()]
    final, finals = season.state == State.FINAL, list(season.finals.prefetch_related("payouts").order_by("-revision"))
    deliveries = pending_work.failing_deliveries(season)
    return render_page(
        request,
        "season",
        season.name,
        season=season,
        board=board,
        board_id=rules.board_id,
        rules=rules,
        entry=board_lists.entry_of(season, rules.board_id),
        boards=boards,
        totals=totals,
        no_new_board=board_editing.why_no_new_board(season),
        warning=index.warning,
        cards=profiles.cards(named),
        rate=season_health.rate(season, now),
        deletable=not deletion.obstacle(season),
        actions=lifecycle.allowed_actions(season, now),
        steps=closing_steps(season, now) if season.state == State.CLOSING else [],
        jobs=[(label, report) for label, report in reports if report],
        publication=Publication.objects.filter(season=season).first(),
        amending=final and Correction.objects.filter(season=season, epoch__gt=season.high_water or 0).exists(),
        finals=finals,
        paid=[each.revision for each in reversed(finals) if each.payouts.all()],
        runs=list(season.verifications.order_by("-id")[:5]),
        latest=latest,
        late=late_results(season),
        final_range=finals and rules.board_id == MAIN and definitions.range_at(season, finals[-1].created_at),
        rule_warnings=rule_warnings.of(season, players=totals.get(MAIN, 0)),
        deliveries=list(deliveries[:LATEST]),
        failing=pending_work.capped_count(deliveries),
        **pending_work.counts(season=season),
        **_league(season),
    )
