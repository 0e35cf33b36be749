"""TCP ports: finding a free one, and saying why one cannot be had."""

import errno
import secrets
import socket

from config.local.errors import CannotStart

LOOPBACK = "127.0.0.1"

# Below the ports that the kernel gives to outgoing connections, one of which could otherwise
# take a server's port while it restarts. That holds for Redis Cluster's port + 10,000 too.
_CANDIDATES = range(12_000, 22_000)


def free_port() -> int:
    while not is_free(port := secrets.choice(_CANDIDATES)):
        pass
    return port


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True


def listening_address(host: str, port: int) -> str:
    """The IP address that `host` stands for, once it is seen that the port can be had there.

    The web server cannot tell by itself: it shares its port with any other that allows it.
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
