"""Load from wrk, and from threads beside it."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from config.local.conda import conda_bin
from tests.benchmarks.population import player
from tests.support.client import unique

SCRIPT = Path(__file__).with_name("requests.lua")


def wrk(url, kind, path, *, players, seconds, key="", connections=16, pause_ms=0, boards=0):
    """Requests a second and latencies. `kind` and `path` are those of requests.lua. Any failure is an error."""
    program = shutil.which("wrk") or conda_bin("wrk") / "wrk"
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", SCRIPT]
    script = [kind, path, players, key, unique("run"), pause_ms, boards]
    done = subprocess.run(list(map(str, [program, *options, url, "--", *script])), capture_output=True, check=True)
    figures = json.loads(done.stdout.splitlines()[-1])
    assert figures.pop("failed") == 0, done.stdout.decode()
    return figures


def results(pick, players, count):
    event = unique("e")
    return [
        {"event_id": f"{event}-{n}", "player_id": player(pick.randrange(players)), "score": pick.randint(1, 500)}
        for n in range(count)
    ]


@contextmanager
def repeating(action, pause):
    """Call `action` in the background until the block ends. If it fails, so does the block."""
    done, failures = threading.Event(), []

    def loop():
        try:
            while not done.is_set():
                action()
                done.wait(pause)
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if failures:
        raise failures[0]
