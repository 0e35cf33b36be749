"""Builds the environment of the processes that `up` starts, and saves the part that other commands need."""

import ipaddress
import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from config.local.home import GENERATED_FILE, discovered, home
from config.local.private import write_private
from config.local.processes import CODE_ROOT

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def chosen_by_user(name: str) -> bool:
    """Whether the variable names an outside server. A URL that `up` generated and the user exported does not."""
    return os.environ.get(name, "") not in ("", discovered().get(name))


def record_generated(urls: Mapping[str, str]) -> dict[str, str]:
    """Saves the local servers' URLs and the secret key, for `home.discovered` to read."""
    generated = {"SECRET_KEY": discovered().get("SECRET_KEY") or secrets.token_urlsafe(50), **urls}
    write_private(home() / GENERATED_FILE, json.dumps(generated, indent=2) + "\n")
    return generated


def child_environment(generated: Mapping[str, str], *, host: str, metrics: Path) -> dict[str, str]:
    return {
        **os.environ,
        **generated,
        "SECRET_KEY": os.environ.get("SECRET_KEY") or generated["SECRET_KEY"],
        "RANKBOOK_HOME": str(home()),
        "RANKBOOK_HTTPS": os.environ.get("RANKBOOK_HTTPS") or "false",
        "ALLOWED_HOSTS": allowed_hosts(host),
        "PROMETHEUS_MULTIPROC_DIR": str(metrics),
        # The children run the same code as this process, whether or not it is installed.
        "PYTHONPATH": os.pathsep.join(filter(None, [str(CODE_ROOT), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
    }


def allowed_hosts(host: str) -> str:
    """Adds the local names to the user's ALLOWED_HOSTS. If that is empty, a public address accepts any name."""
    chosen = [name.strip() for name in os.environ.get("ALLOWED_HOSTS", "").split(",")]
    if not any(chosen) and not ipaddress.ip_address(host).is_loopback:
        return "*"
    return ",".join(dict.fromkeys(filter(None, [*chosen, *_LOOPBACK_NAMES, url_host(host)])))


def url_host(host: str) -> str:
    """Gives the host part of a URL by which a client on this machine reaches the listening address."""
    address = ipaddress.ip_address(host)
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)
