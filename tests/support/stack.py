"""This checkout's real web server, workers and beat, run against stores that a test provides."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from config.local import processes
from config.local.child import Child
from config.local.ports import LOOPBACK, free_port
from config.local.readiness import why_not_ready

CHECKOUT = Path(__file__).resolve().parents[2]
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "SSL_", "RANKBOOK_CACHE")


def clean_environment():
    """Nothing that could lead a child to the developer's servers, or to pytest's settings."""
    kept = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    return {**kept, "PYTHONPATH": str(CHECKOUT), "PYTHONUNBUFFERED": "1"}


def wait_for(condition, *, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Stack:
    """`env` needs DATABASE_URL and REDIS_URL. The names are web, publish, jobs and beat.

    Entering migrates and starts them all, or `only` some, and waits for /readyz if all run.
    Nothing restarts by itself. The logs are printed on leaving, so pytest shows them on failure.
    """

    def __init__(self, env, *, workers=1, only=None, migrate=True):
        self._scratch = tempfile.TemporaryDirectory(prefix="rankbook-stack-")
        self.folder = Path(self._scratch.name)
        (self.folder / "metrics").mkdir()
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.env = {
            **clean_environment(),
            "SECRET_KEY": secrets.token_urlsafe(50),
            "RANKBOOK_HOME": str(self.folder / "home"),
            "RANKBOOK_HTTPS": "false",
            "PROMETHEUS_MULTIPROC_DIR": str(self.folder / "metrics"),
            **env,
        }
        self.commands = processes.services(host=LOOPBACK, port=self.port, workers=workers)
        self._only = only
        self._migrate = migrate
        self._children = {}

    def __enter__(self):
        try:
            self._prepare_database()
            for name in self.commands if self._only is None else self._only:
                self.start(name)
            if self._only is None:
                self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name, child in self._children.items():
            child.kill()
            if log := self.log(name):
                print(f"----- {name} -----\n{log[-20_000:]}", file=sys.stderr)
        self._scratch.cleanup()

    def _prepare_database(self):
        if self._migrate:
            self.run("migrate", "--no-input", check=True)

    def run(self, *arguments, check=False, timeout=300, **options):
        """Run a `rankbook` command to its end, with its output as text."""
        finished = subprocess.run(
            processes.rankbook(*map(str, arguments)),
            env=self.env,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
            **options,
        )
        assert not (check and finished.returncode), finished.stdout + finished.stderr
        return finished

    def start(self, name, command=None, *, env=None):
        """A new name takes a command, as in `start("beat2", stack.commands["beat"])`."""
        if command:
            self.commands[name] = command
        if name in self._children:
            assert not self.running(name), f"{name} is already running"
            self.kill(name)
        child = self._children[name] = Child(
            name,
            self.commands[name],
            environment={**self.env, **(env or {})},
            cwd=CHECKOUT,
            log=self.folder / f"{name}.log",
        )
        child.start()
        if name == "web":
            self._wait(lambda: "does not answer" not in (why_not_ready(self.url) or ""), [child])

    def stop(self, name):
        self._children[name].stop()

    def kill(self, name):
        self._children[name].kill()

    def signal(self, name, number):
        """It reaches the pool's processes too, so SIGSTOP freezes a worker in mid-task."""
        self._children[name].send_signal(number)

    def pid(self, name):
        return self._children[name].pid

    def running(self, name):
        return self._children[name].running

    def log(self, name):
        return self._children[name].log.read_text(errors="replace")

    def wait_until_ready(self):
        alive = [child for child in self._children.values() if child.running]
        try:
            self._wait(lambda: not why_not_ready(self.url), alive)
        except AssertionError as error:
            error.add_note(why_not_ready(self.url) or "")
            raise

    def _wait(self, condition, children):
        wait_for(lambda: condition() or not all(child.running for child in children))
        dead = [child.name for child in children if not child.running]
        assert not dead, f"ended while starting: {dead}"
