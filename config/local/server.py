"""What the local PostgreSQL and Redis have in common."""

import json
import os
import secrets
import time
from abc import ABC, abstractmethod
from pathlib import Path

from config.local.child import Child
from config.local.errors import CannotStart
from config.local.ports import free_port, is_free
from config.local.private import private_folder, write_private

_LOG_LIMIT = 10 * 2**20


class Server(Child, ABC):
    """A server that listens on loopback, requires a password, and keeps all its files in one private folder."""

    patience = 60
    log: Path

    def __init__(self, name: str, folder: Path, password: str | None = None) -> None:
        self.folder = private_folder(folder.absolute())
        # The inherited environment could hold PGPORT, PGDATA, or a locale that the machine lacks.
        environment = {"PATH": os.defpath, "LC_ALL": "C"}
        if libraries := os.environ.get("LD_LIBRARY_PATH"):
            environment["LD_LIBRARY_PATH"] = libraries
        super().__init__(name, environment=environment, cwd=Path("/"), log=self.folder / "log")

        address = self.folder / "address.json"
        known = json.loads(address.read_bytes()) if address.exists() else {}
        self.password: str = password or known.get("password") or secrets.token_hex(24)
        self.port: int = known["port"] if known and is_free(known["port"]) else free_port()
        write_private(address, json.dumps({"port": self.port, "password": self.password}))

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def _launch(self) -> None: ...

    @abstractmethod
    def _answers(self) -> bool: ...

    def start(self) -> None:
        """Returns once the server answers. There is no deadline, because crash recovery can take any time."""
        if self.running:
            raise CannotStart(f"{self.name} is already running.")
        if self.log.exists() and self.log.stat().st_size > _LOG_LIMIT:
            self.log.replace(self.log.with_suffix(".old"))
        self.log.touch(0o600)
        self._launch()
        while not self._answers():
            if not self.running:
                self.kill()
                raise self._failure()
            time.sleep(0.05)

    def _failure(self) -> CannotStart:
        ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-6:])
        return CannotStart(f"{self.name} did not start. The end of {self.log}:\n{ending}")
