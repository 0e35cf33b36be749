"""Chooses the user that PostgreSQL runs as, because it refuses to run as root."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config.local.errors import CannotStart


@dataclass(frozen=True)
class Account:
    """The user `other`, or the current user if that is None."""

    other: pwd.struct_passwd | None = None

    @classmethod
    def unprivileged(cls) -> "Account":
        if os.geteuid() != 0:
            return cls()
        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                return cls(pwd.getpwnam(name))
        raise CannotStart("PostgreSQL does not run as root: add a user named postgres.")

    def popen_options(self) -> dict[str, Any]:
        if self.other is None:
            return {}
        return {"user": self.other.pw_uid, "group": self.other.pw_gid, "extra_groups": []}

    def take(self, folder: Path) -> None:
        """Makes this user the owner of the folder and of everything in it."""
        if self.other is None or folder.stat().st_uid == self.other.pw_uid:
            return
        # The folder itself comes last, so that the next call finishes an interrupted change.
        for path in [*folder.rglob("*"), folder.resolve()]:
            os.lchown(path, self.other.pw_uid, self.other.pw_gid)

    @contextmanager
    def way_into(self, folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
        """Gives a path by which this user can reach `folder`, and the Popen options that the path needs.

        The parent folders may be closed to this user, so on Linux the path is that of an inherited file descriptor.
        """
        if self.other is None or not os.path.isdir("/proc/self/fd"):
            yield str(folder), self.popen_options()
            return
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}", {"pass_fds": [descriptor], **self.popen_options()}
        finally:
            os.close(descriptor)
