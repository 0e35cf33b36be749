"""How far a season's long job has got. This is kept in the cache, as the job may be inside a transaction."""

import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from leaderboard.jobs import leases
from seasons.common.shared_cache import SharedCache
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


_reports = SharedCache("progress.1", ProgressReport, KEPT_SECONDS)


class Progress:
    def __init__(self, season: Season, job: str) -> None:
        self.key = f"{season.uid}:{job}"
        self.job = job
        self.started_at = time.time()
        self._owner = threading.get_ident()
        self._steps: dict[int, tuple[str, int, int]] = {self._owner: ("Starting", 0, 0)}  # by thread
        self._guard = threading.Lock()

    def step(self, step: str, done: int = 0, total: int = 0) -> None:
        """Of several threads, the one that began last is shown, as the others cannot end before it."""
        leases.note_progress(self._owner)
        with self._guard:
            self._steps[threading.get_ident()] = step, done, total
            self._show()

    def leave(self) -> None:
        """A background thread calls this at its end."""
        with self._guard:
            self._steps.pop(threading.get_ident(), None)
            self._show()

    def _show(self) -> None:
        step = next(reversed(self._steps.values()))
        _reports.put(self.key, ProgressReport(self.job, *step, self.started_at, time.time()))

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
        _reports.drop(progress.key)


def current(season: Season, job: str) -> ProgressReport | None:
    return _reports.get(Progress(season, job).key)
