"""Finds a free TCP port, and explains why a chosen one cannot be used."""

import errno
import random
import socket
from itertools import cycle

from config.local.errors import CannotStart

LOOPBACK = "127.0.0.1"

# The kernel gives higher ports to outgoing connections, and one of those could take a server's port while it restarts.
# Redis Cluster also listens on its port + 10,000, which is still low enough.
PORTS = range(12_000, 22_000)
candidates = cycle(random.sample(PORTS, len(PORTS)))


def free_port() -> int:
    return next(filter(is_free, candidates))


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True


def listening_address(host: str, port: int) -> str:
    """Resolves `host` to an IP address, and checks that the port is free there.

    The web server would not notice a taken port, because it listens with SO_REUSEPORT.
    """
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        socket.create_server((str(address[0]), port), family=family).close()
    except (socket.gaierror, UnicodeError):
        raise CannotStart(f"--host {host!r} is neither an address nor a known name.") from None
    except OSError as error:
        reasons: dict[int | None, str] = {
            errno.EADDRINUSE: f"Port {port} on {host} is taken: choose another with --port.",
            errno.EACCES: f"This user may not listen on port {port}: choose another with --port.",
            errno.EADDRNOTAVAIL: f"--host {host} is not an address of this machine.",
        }
        raise CannotStart(reasons.get(error.errno, f"Cannot listen on {host}: {error}")) from None
    return str(address[0])
