"""Reads the seasons' metrics from the stores at each scrape. The cost does not grow with the number of players."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Max, Min

from leaderboard import index_connections
from leaderboard.index import pointer
from leaderboard.index.errors import Lost
from leaderboard.jobs import progress
from leaderboard.models import Delivery, Publication, Verification
from leaderboard.publishing import latency
from leaderboard.webhooks import failures
from seasons import lifecycle
from seasons.common import raw_sql
from seasons.models import PendingEpoch, Season, State

JOBS = ("rebuild", "close", "audit", "manual")
PURPOSES = (*JOBS, "amendment")


class Reading(NamedTuple):
    name: str
    value: float
    labels: dict[str, str]


class Survey(NamedTuple):
    live: list[tuple[Season, Publication | None]]
    readings: list[Reading]
    failed_checks: dict[str, int]


@transaction.atomic
def from_database(now: datetime) -> Survey:
    raw_sql.results("SET LOCAL statement_timeout = '2s'")
    rows = Publication.objects.in_bulk()
    live = [(season, rows.get(season.pk)) for season in Season.objects.exclude(state=State.FINAL)]
    written = PendingEpoch.objects.filter(written_at__isnull=False)
    newest = dict(written.values_list("season").annotate(Max("epoch")))
    readings = [
        Reading(name, value, {"season": season.slug})
        for season, row in live
        for name, value in _publishing_gauges(season, row, newest.get(season.pk, 0), now).items()
    ]
    # A final season gets this series only while it fails, because final seasons pile up without limit.
    latest = Verification.objects.order_by("season_id", "-id").distinct("season_id").values("id")
    failing = set(Verification.objects.filter(id__in=latest, passed=False).values_list("season__slug", flat=True))
    for slug in failing | {season.slug for season, _ in live}:
        readings.append(Reading("check_failing", slug in failing, {"season": slug}))
    pending = Delivery.objects.filter(state=Delivery.State.PENDING, webhook__active=True)
    for name, since in pending.values_list("webhook__name").annotate(Min("event__at")):
        readings.append(Reading("webhook_waiting_seconds", (now - since).total_seconds(), {"webhook": name}))
    for name, kind, cause, count in failures.counts():
        readings.append(Reading("webhook_failing_deliveries", count, {"webhook": name, "event": kind, "cause": cause}))
    failed = Verification.objects.filter(passed=False).values_list("purpose").annotate(Count("id"))
    return Survey(live, readings, dict.fromkeys(PURPOSES, 0) | dict(failed))


def _publishing_gauges(season: Season, row: Publication | None, newest: int, now: datetime) -> dict[str, float]:
    version = row.version if row else 0
    owed = newest if season.high_water is None else min(newest, season.high_water)
    waited = latency.longest_wait(season.pk, after=version, through=owed) if owed > version else 0
    return {
        "version": version,
        "version_lag": max(0, owed - version),
        "unpublished_age_seconds": waited or 0,
        "index_lost": bool(row and row.lost),
        "rebuild_wanted": bool(row and row.rebuild_reason),
        "audit_age_seconds": (now - (row.audited_at if row else season.created_at)).total_seconds(),
        "final_due": lifecycle.is_due(season, now),
    }


def from_index(survey: Survey) -> Iterator[Reading]:
    for season, row in survey.live:
        if row and row.digest:
            with suppress(Lost):
                manifest = pointer.cached_manifest(index_connections.for_reads(), season.uid, row.digest)
                sizes, labels = [bucket.size for bucket in manifest.buckets], {"season": season.slug}
                filled = [size for size in sizes if size] or [1]
                yield Reading("players", manifest.players, labels)
                yield Reading("buckets", len(sizes), labels)
                yield Reading("largest_bucket_members", max(sizes), labels)
                yield Reading("bucket_skew", max(filled) * len(filled) / sum(filled), labels)


def from_jobs(survey: Survey) -> Iterator[Reading]:
    for season, _ in survey.live:
        for report in filter(None, (progress.current(season, job) for job in JOBS)):
            labels = {"season": season.slug, "kind": report.job}
            share = report.done / report.total if report.total else 0
            yield Reading("job_running_seconds", time.time() - report.started_at, labels)
            yield Reading("job_progress_ratio", share, {**labels, "step": report.step})
