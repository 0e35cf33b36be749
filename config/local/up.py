"""`rankbook up` starts the stores, migrates the database, and then runs the web server, the workers and beat."""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from config.local import processes
from config.local.child import Child
from config.local.environment import child_environment, chosen_by_user, record_generated, url_host
from config.local.errors import CannotStart
from config.local.home import home, writing_home
from config.local.leftovers import end_leftovers
from config.local.ports import LOOPBACK, listening_address
from config.local.postgres import Postgres
from config.local.private import private_folder
from config.local.readiness import why_not_ready
from config.local.redis_server import RedisServer
from config.local.server import Server
from config.local.supervisor import Supervisor, say, supervising

_SECONDS_BETWEEN_MESSAGES = 30


def run(
    *,
    host: str = LOOPBACK,
    port: int = 8000,
    workers: int | None = None,
    on_ready: Callable[[str, dict[str, str]], None] | None = None,
    extra: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Run until Ctrl-C, SIGTERM or SIGHUP, or raise CannotStart.

    Once /readyz is 200, `on_ready` gets the base URL and the children's environment. When it has
    returned, the `extra` commands are started too, in that environment, which `on_ready` may change.
    """
    workers = workers or processes.default_web_workers()
    folder = home() / "run"
    with _home_lock(), supervising(folder) as supervisor:
        end_leftovers(folder)
        shutil.rmtree(folder, ignore_errors=True)
        metrics = private_folder(private_folder(folder) / "metrics")
        address = listening_address(host, port)

        say(f"Starting Rankbook, with its data in {home()}")
        stores = _own_stores(workers)
        generated = record_generated({name: store.url for name, store in stores.items()})
        environment = child_environment(generated, host=address, metrics=metrics)
        supervisor.start(*stores.values())
        _migrate(supervisor, environment, log=folder / "migrate.log")

        # Another program may have taken the port in the meantime.
        listening_address(host, port)
        services = processes.services(host=address, port=port, workers=workers)
        supervisor.start(*_children(services, environment))
        url = f"http://{url_host(address)}:{port}"
        _wait_until_ready(supervisor, url)
        print(f"Rankbook is ready at {url} (Ctrl-C stops it)", flush=True)

        if on_ready:
            on_ready(url, environment)
        supervisor.start(*_children(extra or {}, environment))
        while True:
            supervisor.tend()


def _home_lock() -> AbstractContextManager[object]:
    with writing_home():
        try:
            return FileLock(home() / "up.lock", blocking=False, mode=0o600).acquire()
        except Timeout:
            raise CannotStart(
                f"Rankbook is already running from {home()}: stop it, or set another RANKBOOK_HOME."
            ) from None


def _own_stores(workers: int) -> dict[str, Server]:
    stores: dict[str, Server] = {}
    if not chosen_by_user("DATABASE_URL"):
        connections = 100 + workers * processes.THREADS_PER_WEB_WORKER
        stores["DATABASE_URL"] = Postgres(home() / "postgres", {"max_connections": f"{connections}"})
    if not chosen_by_user("REDIS_URL"):
        stores["REDIS_URL"] = RedisServer(home() / "redis")
    return stores


def _children(commands: Mapping[str, Sequence[str]], environment: Mapping[str, str]) -> list[Child]:
    return [
        Child(name, command, environment=environment, cwd=processes.CODE_ROOT) for name, command in commands.items()
    ]


def _migrate(supervisor: Supervisor, environment: Mapping[str, str], *, log: Path) -> None:
    command = processes.rankbook("migrate", "--no-input")
    child = Child("migrate", command, environment=environment, cwd=processes.CODE_ROOT, log=log)
    if supervisor.run_once(child) != 0:
        # A traceback's frames are indented; the error is its last line that is not.
        lines = log.read_text(errors="replace").splitlines()
        reason = next((line for line in reversed(lines) if line[:1].strip()), "no reason given")
        raise CannotStart(f"Could not migrate the database: {reason} (more in {log})")


def _wait_until_ready(supervisor: Supervisor, url: str) -> None:
    said_at = time.monotonic()
    while reason := why_not_ready(url):
        supervisor.tend()
        if time.monotonic() - said_at > _SECONDS_BETWEEN_MESSAGES:
            said_at = time.monotonic()
            say(f"Not ready yet: {reason}")
