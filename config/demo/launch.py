"""Runs `up` with the demo's data, and keeps that data out of any real installation."""

import os
import subprocess

from rich.console import Console

from config.local import processes, up
from config.local.environment import chosen_by_user
from config.local.errors import CannotStart
from config.local.home import GENERATED_FILE, home, writing_home
from config.local.supervisor import say

PLAYERS = 100_000
FEWEST_PLAYERS, MOST_PLAYERS = 10, 10_000_000
MARKER = "demo"  # A file in the home. It holds the number of players asked for.
STORES = ("DATABASE_URL", "REDIS_URL", "INDEX_REDIS_URL")


def run(*, host: str, port: int, workers: int | None, players: int | None) -> None:
    if players is not None and not FEWEST_PLAYERS <= players <= MOST_PLAYERS:
        raise CannotStart(f"--players: must be from {FEWEST_PLAYERS} to {MOST_PLAYERS:,}.")
    _leave_real_stores_alone()
    wanted = _claim_home(players)

    def prepare(url: str, environment: dict[str, str]) -> None:
        command = _command_that_calls("sample", f"prepare({url!r}, {wanted})")
        # In its own session the loader does not get Ctrl-C. This process gets it, and ends the loader.
        try:
            status = subprocess.call(command, env=environment, cwd=processes.CODE_ROOT, start_new_session=True)
        finally:
            Console(stderr=True).show_cursor()  # An interrupted progress bar leaves the cursor hidden.
        if status:
            raise CannotStart(f"Could not load the sample data. Run it again, or delete {home()} to start afresh.")

    matches = _command_that_calls("matches", f"play({wanted})")
    up.run(host=host, port=port, workers=workers, on_ready=prepare, extra={"matches": matches})


def _leave_real_stores_alone() -> None:
    if not os.environ.get("RANKBOOK_HOME"):
        # The default home is not used, because a later `rankbook up` must start empty, without the demo's superuser.
        os.environ["RANKBOOK_HOME"] = f"{home()}-demo"
    if ignored := [name for name in STORES if chosen_by_user(name)]:
        say(f"Ignoring {' and '.join(ignored)}: the demo runs servers of its own.")
    for name in (*STORES, "INDEX_REDIS_CLUSTER"):
        os.environ.pop(name, None)


def _claim_home(players: int | None) -> int:
    marker = home() / MARKER
    with writing_home():
        if not marker.is_file() and any((home() / name).exists() for name in (GENERATED_FILE, "postgres")):
            raise CannotStart(
                f"{home()} holds a real installation, and the demo would add sample data and a superuser to it. "
                "Unset RANKBOOK_HOME, or point it at a new folder."
            )
        earlier = int(marker.read_text() or 0) if marker.is_file() else 0
        if players and players < earlier:
            say(f"The demo already has {earlier:,} players. Delete {home()} to start afresh.")
        wanted = max(players or 0, earlier) or PLAYERS
        marker.write_text(f"{wanted}\n")
    return wanted


def _command_that_calls(module: str, call: str) -> list[str]:
    """The call needs a new process, because this one read its settings before the demo's servers existed."""
    code = f"from config.demo import {module}; {module}.{call}"
    return processes.rankbook("shell", "--no-imports", "--command", code)
