"""Restarts child processes that die, and stops them in order."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from config.local.child import Child
from config.local.errors import CannotStart

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FIRST_DELAY = 0.5
_LONGEST_DELAY = 15.0
_HEALTHY_AFTER = 30.0


def say(message: str) -> None:
    # The terminal may be gone, and the children must be stopped all the same.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


@dataclass
class _Supervised:
    child: Child
    started_at: float = field(default_factory=time.monotonic)
    delay: float = 0
    restart_at: float | None = None

    def restart_if_due(self) -> None:
        if self.child.running:
            return
        if self.restart_at is None:
            self._plan_restart()
        elif time.monotonic() >= self.restart_at:
            self.started_at, self.restart_at = time.monotonic(), None
            try:
                self.child.start()
            except (CannotStart, OSError) as error:
                say(str(error))

    def _plan_restart(self) -> None:
        self.child.kill()
        if time.monotonic() - self.started_at > _HEALTHY_AFTER:
            self.delay = 0
        self.delay = min(max(self.delay * 2, _FIRST_DELAY), _LONGEST_DELAY)
        self.restart_at = time.monotonic() + self.delay
        status = self.child.exit_status or 0
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        say(f"{self.child.name} {how}; starting it again in {self.delay:g} s.")


class Supervisor:
    def __init__(self, pid_folder: Path) -> None:
        self._pid_folder = pid_folder
        self._stages: list[list[_Supervised]] = []

    def start(self, *children: Child) -> None:
        """Children that are started in one call stop together, and before any that were started earlier."""
        self._stages.append([_Supervised(child) for child in children])
        for child in children:
            child.pid_file = self._pid_folder / f"{child.name}.pid"
            child.start()

    def run_once(self, child: Child) -> int | None:
        """Run a child to its end, and give its exit status."""
        self.start(child)
        while child.running:
            time.sleep(0.05)
        child.kill()
        self._stages.pop()
        return child.exit_status

    def tend(self) -> None:
        """Restart each dead child whose delay has passed, and then sleep briefly. Call this in a loop."""
        for stage in self._stages:
            for supervised in stage:
                supervised.restart_if_due()
        time.sleep(0.2)

    def stop(self) -> None:
        for stage in reversed(self._stages):
            for supervised in stage:
                supervised.child.ask_to_stop()
            for supervised in stage:
                supervised.child.stop()


@contextmanager
def supervising(pid_folder: Path) -> Iterator[Supervisor]:
    """Ctrl-C, SIGTERM and SIGHUP end the block quietly. However it ends, the children stop."""
    supervisor = Supervisor(pid_folder)
    stopping = False

    def interrupt(*_: object) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    with ExitStack() as handlers:
        for number in _STOP_SIGNALS:
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield supervisor
        except KeyboardInterrupt:
            say("Stopping.")
        finally:
            stopping = True
            supervisor.stop()
