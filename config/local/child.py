"""A program that runs in the background, and that ends with all its own children when we do."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from config.local.errors import CannotStart

# Its input is a pipe that we never write to, and that the kernel closes however we die.
_GUARD = """
read never
kill -s "$2" "$1"
left=$3
while [ "$left" -gt 0 ] && kill -s 0 -- "-$1"; do sleep 1; left=$((left - 1)); done
[ "$left" -gt 0 ] || kill -s KILL -- "-$1"
"""


class Child:
    """Can be started again after it has ended. Without a `log`, it writes where we do."""

    stop_signal = signal.SIGTERM
    patience = 10
    """Seconds between asking it to stop and killing it."""

    def __init__(
        self,
        name: str,
        command: Sequence[str] = (),
        *,
        environment: Mapping[str, str],
        cwd: Path,
        log: Path | None = None,
    ) -> None:
        self.name = name
        self.command = command
        self.environment = environment
        self.cwd = cwd
        self.log = log
        self.pid_file: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._kill_at: float | None = None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise ProcessLookupError(f"{self.name} was never started")
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def exit_status(self) -> int | None:
        return self._process.poll() if self._process else None

    def start(self) -> None:
        self._spawn(self.command)

    def send_signal(self, number: int) -> None:
        """Signal the program and every process under it."""
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def ask_to_stop(self) -> None:
        if self._process and self._kill_at is None:
            self._kill_at = time.monotonic() + self.patience
            self._process.send_signal(self.stop_signal)
            self.send_signal(signal.SIGCONT)

    def stop(self) -> None:
        self.ask_to_stop()
        if self._process and self._kill_at:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, self._kill_at - time.monotonic()))
        self.kill()

    def kill(self) -> None:
        """Kill whatever is left of it, orphans included."""
        if self._process is None or self._guard is None:
            return
        kill_group(self.pid, self._family())
        self._process.wait()
        self._guard.kill()
        self._guard.communicate()
        self._guard = None
        if self.pid_file:
            self.pid_file.unlink(missing_ok=True)

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            if self.running:
                leader = psutil.Process(self.pid)
                return [leader, *leader.children(recursive=True)]
        return []

    def _spawn(self, command: Sequence[str], **options: Any) -> None:
        if self.running:
            raise CannotStart(f"{self.name} is already running.")
        self.kill()
        with ExitStack() as files:
            output = files.enter_context(self.log.open("ab")) if self.log else None
            # A session of its own keeps Ctrl-C from it, so that we choose the order of stopping.
            self._process = subprocess.Popen(
                command,
                env=self.environment,
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self._kill_at = None
        orders = [str(self.pid), self.stop_signal.name.removeprefix("SIG"), str(self.patience)]
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, f"guard-of-{self.name}", *orders],
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if self.pid_file:
            born = psutil.Process(self.pid).create_time()
            self.pid_file.write_text(f"{self.pid} {born} {self.stop_signal.value}\n")


def kill_group(leader: int, others: Sequence[psutil.Process] = ()) -> None:
    """Kill a process group, and `others` that may have left it, and wait until they are gone."""
    doomed = list(others)
    for process in psutil.process_iter():
        with suppress(ProcessLookupError, PermissionError):
            if os.getpgid(process.pid) == leader:
                doomed.append(process)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    kill_all(doomed)


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until_gone(processes, seconds=10)


def wait_until_gone(processes: Sequence[psutil.Process], *, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def is_alive(process: psutil.Process) -> bool:
    """A zombie counts as dead: in a container, nothing may ever collect it."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
