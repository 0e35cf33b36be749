"""Runs the local Redis or Valkey server."""

from collections.abc import Mapping
from pathlib import Path

from redis import Redis, RedisError

from config.local.errors import CannotStart
from config.local.ports import LOOPBACK
from config.local.private import write_private
from config.local.programs import redis_program
from config.local.server import Server

SETTINGS = {
    "maxmemory-policy": "noeviction",
    "lazyfree-lazy-expire": "yes",
    "lazyfree-lazy-user-del": "yes",
    # Everything in Redis can be rebuilt, so it takes no snapshots. It saves on a clean stop, to avoid that rebuild.
    "save": '""',
    "appendonly": "no",
    "shutdown-on-sigterm": "save force",
}


class RedisServer(Server):
    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        *,
        program: str | None = None,
        password: str | None = None,
    ) -> None:
        """Each of `settings` is a line of redis.conf, with its value as it is written there."""
        super().__init__("redis", folder, password)
        self.cwd = self.folder
        self.settings = {**SETTINGS, **(settings or {})}
        self.program = redis_program(program)

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{LOOPBACK}:{self.port}/0"

    def start(self) -> None:
        saved = self.folder / "dump.rdb"
        try:
            super().start()
        except CannotStart:
            if self.running or not saved.exists():
                raise
            # The snapshot is damaged, or another version wrote it.
            saved.unlink()
            super().start()
        # If the snapshot stayed, a start after a crash would load an outdated index.
        saved.unlink(missing_ok=True)

    def _launch(self) -> None:
        settings = {
            "bind": LOOPBACK,
            "port": self.port,
            "requirepass": self.password,
            "masterauth": self.password,
            **self.settings,
        }
        lines = "".join(f"{name} {value}\n" for name, value in settings.items())
        write_private(self.folder / "redis.conf", lines)
        self._spawn([str(self.program), "./redis.conf"], umask=0o077)

    def _answers(self) -> bool:
        try:
            with Redis.from_url(self.url, socket_timeout=2, socket_connect_timeout=2) as client:
                return bool(client.ping())
        except RedisError:
            return False
