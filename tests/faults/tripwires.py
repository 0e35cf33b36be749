"""Makes a real worker die or freeze at a named step. Only the workers of the fault tests import the wrapping."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.stack import wait_for

FOLDER = "TRIPWIRE_FOLDER"


class Tripwire:
    """The test's end and the worker's end meet in two files."""

    def __init__(self, folder, step):
        self._armed = Path(folder, f"{step}.armed")
        self._tripped = Path(folder, f"{step}.tripped")

    @property
    def armed(self):
        return self._armed.exists()

    def trip(self):
        """In the worker."""
        try:
            number = int(self._armed.read_text())
            if number == signal.SIGSTOP:
                self._armed.unlink()  # Only one worker can, so only one freezes.
        except FileNotFoundError:
            return
        with self._tripped.open("a") as tripped:
            print(os.getpid(), file=tripped)
        os.kill(os.getpid(), number)

    @property
    def victims(self):
        return [int(pid) for pid in self._tripped.read_text().split()]

    def wait(self):
        wait_for(lambda: self.victims)

    @contextmanager
    def killing(self):
        """Every worker that reaches the step is killed, so nothing gets past it until the block ends."""
        with self._set(signal.SIGKILL):
            yield self

    @contextmanager
    def freezing(self):
        """The first worker that reaches the step is frozen, and woken when the block ends."""
        try:
            with self._set(signal.SIGSTOP):
                yield self
        finally:
            for pid in self.victims:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)

    @contextmanager
    def _set(self, number):
        self._tripped.write_text("")
        draft = self._armed.with_suffix(".draft")
        draft.write_text(str(int(number)))
        draft.rename(self._armed)
        try:
            yield
        finally:
            self._armed.unlink(missing_ok=True)
