"""How far a season's long job has got. In the cache, as the job itself may be inside a transaction."""

import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from django.core.cache import cache

from leaderboard.jobs import leases
from seasons.models import Season

KEPT_SECONDS = 3600

Page = TypeVar("Page", bound=Sized)


class ProgressReport(NamedTuple):
    job: str  # close, amendment, rebuild, audit or manual
    step: str
    done: int
    total: int  # 0 if the step cannot be counted
    started_at: float
    updated_at: float


class Progress:
    def __init__(self, season: Season, job: str) -> None:
        self.key = _key(season, job)
        self.job = job
        self.started_at = time.time()

    def step(self, step: str, done: int = 0, total: int = 0) -> None:
        leases.note_progress()
        cache.set(
            self.key, tuple(ProgressReport(self.job, step, done, total, self.started_at, time.time())), KEPT_SECONDS
        )

    def over(self, step: str, pages: Iterable[Page], total: int) -> Iterator[Page]:
        done = 0
        self.step(step, done, total)
        for page in pages:
            yield page
            done += len(page)
            self.step(step, done, max(total, done))


@contextmanager
def tracking(season: Season, job: str) -> Iterator[Progress]:
    progress = Progress(season, job)
    try:
        yield progress
    finally:
        cache.delete(progress.key)


def current(season: Season, job: str) -> ProgressReport | None:
    found = cache.get(_key(season, job))
    return ProgressReport(*found) if found else None


def _key(season: Season, job: str) -> str:
    return f"progress.1:{season.uid}:{job}"
