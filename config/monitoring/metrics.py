"""Serves GET /metrics. While a store is down, its series are left out and the rest are still served."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString
from redis import RedisError

from config.access.authentication import grant_for, require
from config.http import errors
from config.monitoring import health, state, traffic
from config.monitoring.state import Reading
from leaderboard.index.errors import IndexFailure
from leaderboard.publishing import latency
from seasons.common.errors import Problem
from seasons.reach import spans_all_seasons

GAUGES = {
    "store_up": "1 if the store answered this scrape.",
    "tick_age_seconds": "Since beat and the publish worker last completed a tick.",
    "queue_length": "Tasks that wait for a worker.",
    "version": "The published version.",
    "version_lag": "Versions that hold results and are not yet published.",
    "unpublished_age_seconds": "How long the oldest unpublished result has waited.",
    "index_lost": "1 while the index is known to be lost.",
    "rebuild_wanted": "1 from when a rebuild is asked for until it has taken over.",
    "audit_age_seconds": "Since the season was last checked against its ledger.",
    "final_due": "1 while a closing season waits for nothing but its final.",
    "check_failing": "1 if the season's latest verification failed.",
    "players": "Players on the global board.",
    "buckets": "Buckets in the index.",
    "largest_bucket_members": "Members of the largest bucket.",
    "bucket_skew": "The largest bucket over the mean of those that are not empty.",
    "bucket_limit_members": "The size past which a bucket is split.",
    "webhook_waiting_seconds": "How long the oldest event has waited for an active webhook.",
    "webhook_failing_deliveries": "Deliveries that are retried, have failed for good, or wait for an inactive webhook.",
    "job_running_seconds": "Since a rebuild, a close or a check began.",
    "job_progress_ratio": "How much of its current step a job has done.",
}


class Scrape:
    def collect(self) -> Iterator[Metric]:
        survey = None
        with suppress(OperationalError, InterfaceError):
            survey = state.from_database(timezone.now())
        queues = health.queue_lengths()
        up = {"database": survey is not None, "redis": queues is not None, "index": health.index_answers()}
        readings = [Reading("store_up", answered, {"store": store}) for store, answered in up.items()]
        readings.append(Reading("bucket_limit_members", settings.RANKBOOK_BUCKET_LIMIT, {}))
        if queues is not None:
            readings += [Reading("queue_length", length, {"queue": queue}) for queue, length in queues.items()]
            readings.append(Reading("tick_age_seconds", health.tick_age(), {}))
            readings += state.from_jobs(survey) if survey else []
            with suppress(RedisError):
                yield _publish_delays()
        if survey:
            readings += survey.readings
            with suppress(IndexFailure):
                readings += state.from_index(survey) if up["index"] else []
            yield _failed_checks(survey.failed_checks)
        yield from _gauges(readings)
        yield from traffic.collect()


def _gauges(readings: Iterable[Reading]) -> Iterable[Metric]:
    families = {name: Metric(f"rankbook_{name}", text, "gauge") for name, text in GAUGES.items()}
    for name, value, labels in readings:
        families[name].add_sample(f"rankbook_{name}", labels, value)
    return families.values()


def _publish_delays() -> Metric:
    counts, total = latency.tally()
    buckets = [(floatToGoString(bound), count) for bound, count in counts.items()]  # type: ignore[no-untyped-call]
    text = "For each version, how long its oldest result waited to be published."
    return HistogramMetricFamily("rankbook_publish_delay_seconds", text, buckets, total)


def _failed_checks(counts: dict[str, int]) -> Metric:
    family = CounterMetricFamily("rankbook_failed_checks", "Verifications that failed.", labels=["purpose"])
    for purpose, count in counts.items():
        family.add_metric([purpose], count)
    return family


@require_safe
def view(request: HttpRequest) -> HttpResponse:
    try:
        require(grant := grant_for(request.headers.get("Authorization")), "audit")
        if grant and grant.reach.is_limited:
            raise spans_all_seasons()
    except (Problem, OperationalError, InterfaceError) as error:
        return errors.handle(error, {}) or errors.server_error(request)
    headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4, "Cache-Control": "no-store"}
    return HttpResponse(generate_latest(Scrape()), headers=headers)
