"""The environment that `up` gives its children, and the part that it leaves for other commands."""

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
    """One of our own addresses, exported for psql's sake, names no outside server."""
    return os.environ.get(name, "") not in ("", discovered().get(name))


def record_generated(urls: Mapping[str, str]) -> dict[str, str]:
    """Leave the addresses of our own servers, and the secret key, for `discovered`."""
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
        # The code that is running now, whether or not it is installed.
        "PYTHONPATH": os.pathsep.join(filter(None, [str(CODE_ROOT), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
    }


def allowed_hosts(host: str) -> str:
    """The user's list, and the names that reach us locally. With no list, a public host takes any."""
    chosen = [name.strip() for name in os.environ.get("ALLOWED_HOSTS", "").split(",")]
    if not any(chosen) and not ipaddress.ip_address(host).is_loopback:
        return "*"
    return ",".join(dict.fromkeys(filter(None, [*chosen, *_LOOPBACK_NAMES, url_host(host)])))


def url_host(host: str) -> str:
    """How a client on this machine names the address that we listen on."""
    address = ipaddress.ip_address(host)
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)
