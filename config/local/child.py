"""Runs a program in the background. It and its own children end when this process ends."""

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

# This script stops the child once its input closes. The kernel closes that pipe even if this process is killed.
_GUARD = """
read never
kill -s "$2" "$1"
left=$3
while [ "$left" -gt 0 ] && kill -s 0 -- "-$1"; do sleep 1; left=$((left - 1)); done
[ "$left" -gt 0 ] || kill -s KILL -- "-$1"
"""


class Child:
    """A child can be started again after it has ended. Without a `log`, it shares this process's output."""

    stop_signal = signal.SIGTERM
    patience = 20  # seconds between asking it to stop and killing it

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
        for process in self._process_tree():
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
        """Kill the program and every process that it started, even if the program itself has ended."""
        if self._process is None or self._guard is None:
            return
        kill_group(self.pid, self._process_tree())
        self._process.wait()
        self._guard.kill()
        self._guard.communicate()
        self._guard = None
        if self.pid_file:
            self.pid_file.unlink(missing_ok=True)

    def _process_tree(self) -> list[psutil.Process]:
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
            # In its own session the child does not get Ctrl-C, so the supervisor decides the order of stopping.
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
        arguments = [str(self.pid), self.stop_signal.name.removeprefix("SIG"), str(self.patience)]
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, f"guard-of-{self.name}", *arguments],
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if self.pid_file:
            created_at = psutil.Process(self.pid).create_time()
            self.pid_file.write_text(f"{self.pid} {created_at} {self.stop_signal.value}\n")


def kill_group(leader: int, others: Sequence[psutil.Process] = ()) -> None:
    """Kill a process group, and `others` that may have left it, and wait until they are gone."""
    members = list(others)
    for process in psutil.process_iter():
        with suppress(ProcessLookupError, PermissionError):
            if os.getpgid(process.pid) == leader:
                members.append(process)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    kill_all(members)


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
    """A zombie counts as dead, because a container may have no init process to reap it."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
