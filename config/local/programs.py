"""Finds the PostgreSQL and Redis programs on this machine, or else installs them from conda-forge."""

import glob
import os
import re
import shutil
import subprocess
from pathlib import Path

from config.local.account import Account
from config.local.conda import cache, conda_bin
from config.local.errors import CannotStart

OLDEST_POSTGRES = 15
OLDEST_REDIS = 7
INSTALLED_POSTGRES = 18

# Packages that keep the server off PATH: Debian, Red Hat, Alpine, Homebrew and Postgres.app.
_POSTGRES_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/libexec/postgresql*",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def postgres_bin(account: Account, major: int | None = None) -> Path:
    """Gives the folder of a PostgreSQL that `account` can run. Without `major`, it is the newest version."""
    packaged = [folder for pattern in _POSTGRES_FOLDERS for folder in glob.glob(pattern)]
    found: dict[int, Path] = {}
    for folder in [*os.get_exec_path(), *packaged]:
        # A link on PATH may lead to the server alone; its tools lie beside the real file.
        server = Path(os.path.realpath(Path(folder, "postgres")))
        if os.path.isfile(server) and os.path.isfile(server.with_name("initdb")):
            found.setdefault(_major_version(server, account), server.parent)
    if major is None:
        newest = max(found, default=0)
        major = newest if newest >= OLDEST_POSTGRES else INSTALLED_POSTGRES
    if major in found:
        return found[major]
    installed = conda_bin("postgresql", str(major))
    if _major_version(installed / "postgres", account) != major:
        raise CannotStart(
            f"The user that PostgreSQL runs as cannot run the one in {cache()}: "
            "set RANKBOOK_CACHE to a folder that every user can read."
        )
    return installed


def redis_program(name: str | None = None) -> Path:
    """Gives the server program of that name. Without a name, either Redis or Valkey will do."""
    for candidate in [name] if name else ["redis-server", "valkey-server"]:
        path = shutil.which(candidate)
        if path and _major_version(Path(path), Account()) >= OLDEST_REDIS:
            return Path(path).absolute()
    name = name or "redis-server"
    return conda_bin(name) / name


def _major_version(program: Path, account: Account) -> int:
    """Gives zero for a program that does not run."""
    try:
        answer = subprocess.check_output(
            [program, "--version"], stderr=subprocess.DEVNULL, text=True, timeout=30, cwd="/", **account.popen_options()
        )
    except (OSError, subprocess.SubprocessError):
        return 0
    match = re.search(r"(?:\(PostgreSQL\) |v=)(\d+)", answer)
    return int(match[1]) if match else 0
