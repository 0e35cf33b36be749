"""Installs programs from conda-forge into a cache that all of a user's installations share."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler
from filelock import FileLock
from rattler.exceptions import GatewayError, InstallerError, SolverError

from config.local.errors import CannotStart


def cache() -> Path:
    if chosen := os.environ.get("RANKBOOK_CACHE"):
        return Path(chosen).expanduser().absolute()
    if os.geteuid() == 0:
        # PostgreSQL will run as another user, who cannot reach a program under root's home.
        return Path("/var/cache/rankbook")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rankbook"


def conda_bin(package: str, series: str = "") -> Path:
    """Gives the folder of a package's programs. The first call installs the newest version within `series`."""
    prefix = cache() / (f"{package}-{series}" if series else package)
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not complete.exists():
                print(f"Installing {package} from conda-forge into {prefix}, once.", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(f"{package} {series}.*" if series else package, prefix))
                complete.touch()
    except (OSError, GatewayError, SolverError, InstallerError) as error:
        reason = " ".join(str(error).split())
        raise CannotStart(
            f"Could not install {prefix.name} from conda-forge ({reason}). "
            "Try again, or install it yourself and put it on PATH."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(spec: str, prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache() / ".index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache() / ".packages", show_progress=False)
