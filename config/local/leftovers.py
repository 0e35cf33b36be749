"""Ending what an `up` that was killed has left running."""

from contextlib import suppress
from pathlib import Path

import psutil

from config.local.child import Child, kill_group, wait_until_gone


def end_leftovers(pid_folder: Path) -> None:
    """Only for the holder of the home's lock: to anyone else these are live processes."""
    leftovers = []
    for pid_file in pid_folder.glob("*.pid"):
        with suppress(ValueError, psutil.Error):
            pid, born, stop_signal = pid_file.read_text().split()
            process = psutil.Process(int(pid))
            # Process ids are used again; with the time of birth they are not.
            if abs(process.create_time() - float(born)) < 1:
                process.send_signal(int(stop_signal))
                leftovers.append(process)
    wait_until_gone(leftovers, seconds=Child.patience)
    for process in leftovers:
        kill_group(process.pid)
