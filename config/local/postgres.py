"""Creates and runs the local PostgreSQL server."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from config.local.account import Account
from config.local.child import is_alive, kill_all
from config.local.ports import LOOPBACK
from config.local.programs import postgres_bin
from config.local.server import Server

ROLE = DATABASE = "rankbook"


def ledger_settings() -> dict[str, str]:
    """These suit many small writes, and leave memory for Redis and the web server."""
    megabytes = _memory() // 2**20
    return {
        "shared_buffers": f"{min(max(megabytes // 8, 32), 8192)}MB",
        "effective_cache_size": f"{megabytes // 2}MB",
        "work_mem": f"{min(max(megabytes // 512, 4), 64)}MB",
        "maintenance_work_mem": f"{min(max(megabytes // 32, 64), 1024)}MB",
        "max_wal_size": f"{min(max(megabytes // 4, 1024), 8192)}MB",
        "checkpoint_timeout": "15min",
        "random_page_cost": "1.1",
        "max_connections": "200",
        # A query over all seasons locks every partition and its indexes.
        "max_locks_per_transaction": "256",
        "jit": "off",
        "fsync": "on",
        "timezone": "UTC",
        "log_checkpoints": "off",
    }


def _memory() -> int:
    """Gives the machine's memory in bytes, or the container's limit if that is lower."""
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


class Postgres(Server):
    # SIGINT asks for a fast shutdown. SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        super().__init__("postgres", folder)
        self.data = self.folder / "data"
        self.settings = {**ledger_settings(), **(settings or {})}
        self._account = Account.unprivileged()
        # Only the major version that wrote a data directory can read it.
        major = int((self.data / "PG_VERSION").read_text()) if self.data.exists() else None
        self.bin = postgres_bin(self._account, major)

    @property
    def url(self) -> str:
        return f"postgresql://{ROLE}:{self.password}@{LOOPBACK}:{self.port}/{DATABASE}"

    def kill(self) -> None:
        super().kill()
        self._end_orphans()

    def _launch(self) -> None:
        if not self.data.exists():
            self._initialise()
        self._end_orphans()
        self._drop_stale_lock()
        self._account.take(self.data)
        settings = {**self.settings, "listen_addresses": LOOPBACK, "port": self.port, "unix_socket_directories": ""}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        with self._account.way_into(self.data) as (data, options):
            self._spawn([str(self.bin / "postgres"), "-D", data, *flags], **options)

    def _answers(self) -> bool:
        # A ping does not log in, so a wrong password fails the first real connection instead of hanging here.
        address = f"host={LOOPBACK} port={self.port} user={ROLE} sslmode=disable connect_timeout=2"
        return psycopg.pq.PGconn.ping(address.encode()) == psycopg.pq.Ping.OK

    def _initialise(self) -> None:
        """The data directory is built under another name and then renamed, so it is never half made."""
        draft = self.folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        self._account.take(draft)
        ctype = "UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        flags = ["--encoding=UTF8", "--locale=C", f"--lc-ctype={ctype}", "--data-checksums"]
        if self.settings["fsync"] == "off":
            flags.append("--no-sync")
        self._run(draft, ["initdb", f"--username={ROLE}", "--auth=reject", *flags])
        self._run(
            draft,
            ["postgres", "--single", "--exit_on_error=on", "template1"],
            f"ALTER ROLE {ROLE} PASSWORD '{self.password}'\nCREATE DATABASE {DATABASE}\n",
        )
        (draft / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 scram-sha-256\n")
        draft.rename(self.data)

    def _run(self, folder: Path, command: list[str], statements: str = "") -> None:
        program, *arguments = command
        with self._account.way_into(folder) as (data, options), self.log.open("ab") as log:
            finished = subprocess.run(
                [self.bin / program, *arguments],
                input=statements.encode(),
                env={**self.environment, "PGDATA": data},
                cwd=self.cwd,
                stdout=log,
                stderr=log,
                check=False,
                **options,
            )
        if finished.returncode:
            raise self._failure()

    def _end_orphans(self) -> None:
        """Backends leave the server's process group, and one that is still running prevents the next start."""
        data = os.path.realpath(self.data)
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.name() == "postgres" and process.cwd() == data:
                    found.append(process)
        kill_all(found)

    def _drop_stale_lock(self) -> None:
        """PostgreSQL mistakes a zombie, or another program with the old process id, for a running server."""
        lock = self.data / "postmaster.pid"
        with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            holder = psutil.Process(abs(int(lock.read_text().partition("\n")[0])))
            if not is_alive(holder) or holder.name() != "postgres":
                lock.unlink()
