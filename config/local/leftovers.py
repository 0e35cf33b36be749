"""Stops the processes that an earlier `up` left running when it was killed."""

from contextlib import suppress
from pathlib import Path

import psutil

from config.local.child import Child, kill_group, wait_until_gone


def end_leftovers(pid_folder: Path) -> None:
    """The caller must hold the home's lock, or these processes could belong to an `up` that is still running."""
    leftovers = []
    for pid_file in pid_folder.glob("*.pid"):
        with suppress(ValueError, psutil.Error):
            pid, created_at, stop_signal = pid_file.read_text().split()
            process = psutil.Process(int(pid))
            # Process ids are reused, so the creation time must match too.
            if abs(process.create_time() - float(created_at)) < 1:
                process.send_signal(int(stop_signal))
                leftovers.append(process)
    wait_until_gone(leftovers, seconds=Child.patience)
    for process in leftovers:
        kill_group(process.pid)
