"""Collects metrics about requests. A request only appends to a queue, and `flush` does the locking and file work."""

import os
import threading
from collections import deque
from collections.abc import Iterable
from functools import cache

from django.contrib.admindocs.views import simplify_regex
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")

disable_created_metrics()  # type: ignore[no-untyped-call]
_registry = CollectorRegistry()
_requests = Counter("rankbook_requests", "All requests, with replayed and rate-limited ones.", registry=_registry)
_refusals = Counter("rankbook_refusals", "Error replies and rejected batch items.", ["code"], registry=_registry)
_results = Counter("rankbook_results", "Results taken over HTTP.", ["outcome"], registry=_registry)
_durations = Histogram(
    "rankbook_request_duration_seconds",
    "Requests that reached Django.",
    ["route", "method", "status"],
    buckets=BOUNDS,
    registry=_registry,
)
_refusals.labels("internal")  # Prometheus sees no increase in a series that starts at 1.

_flushing = threading.Lock()
_timed: deque[tuple[str | None, str | None, int, float]] = deque(maxlen=100_000)
_counted: deque[tuple[Counter, str, int]] = deque(maxlen=100_000)


def answered(pattern: str | None, method: str | None, status: int, seconds: float) -> None:
    _timed.append((pattern, method, status, seconds))


def refused(code: str, count: int = 1) -> None:
    _counted.append((_refusals, code, count))


def taken(outcome: str, count: int) -> None:
    _counted.append((_results, outcome, count))


def flush(requests: int) -> None:
    """Move the queued observations into the metrics. `requests` counts the requests since the last call."""
    with _flushing:
        _requests.inc(requests)
        for _ in range(len(_timed)):
            pattern, method, status, seconds = _timed.popleft()
            _series(pattern, method if method in METHODS else "other", status // 100).observe(seconds)
        for _ in range(len(_counted)):
            counter, label, count = _counted.popleft()
            counter.labels(label).inc(count)


@cache
def _series(pattern: str | None, method: str, hundreds: int) -> Histogram:
    return _durations.labels(route(pattern), method, f"{hundreds}xx")


@cache
def route(pattern: str | None) -> str:
    """The label for a URL pattern. Labels come from a fixed set, so that callers cannot create new series."""
    if pattern is None:
        return "other"
    return "/admin/" if pattern.startswith("admin/") else simplify_regex(pattern).replace("\\", "")


def collect() -> Iterable[Metric]:
    """The metrics of all the web processes that share this one's PROMETHEUS_MULTIPROC_DIR."""
    flush(0)
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return _registry.collect()
    return MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call, no-any-return]
