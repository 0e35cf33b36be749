"""Lanes keep slow tasks to a share of a worker's processes, so that other tasks never wait behind them.

A place in a lane is a lock on one byte of a file that the worker's processes inherit. The system releases it when
its process dies.
"""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Each lane's share of a worker's processes, which is at least one. The rest are left for short tasks.
SHARES = {"long": 3 / 8, "close": 2 / 8, "regions": 1 / 8}


class Lane:
    def __init__(self, places: int) -> None:
        self.places = places
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (It is open for the worker's whole life.)

    @contextmanager
    def enter(self) -> Iterator[bool]:
        """Hold a place during the block. Yields False if the lane is full."""
        try:
            yield any(self._take(place) for place in range(self.places))
        finally:
            fcntl.lockf(self.file, fcntl.LOCK_UN)

    def _take(self, place: int) -> bool:
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
            return True
        return False


def share_out(processes: int) -> dict[str, Lane]:
    """Call this before the worker forks, so that its processes inherit the lanes' files."""
    return {name: Lane(max(1, int(processes * share))) for name, share in SHARES.items()}
