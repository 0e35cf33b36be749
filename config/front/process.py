"""What a web process sets up for itself, as granian has no options for it."""

import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import psutil

OPEN_FILES = 65_536
UNREAD_REPLY_SECONDS = 30


def raise_limits() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    # A read gives up Python's lock at each round trip. By default, a busy thread would then keep it for 5 ms.
    sys.setswitchinterval(0.001)


def time_out_slow_readers(port: int) -> None:
    """Have the kernel close a connection whose client takes none of its reply. New ones inherit this limit."""
    if sys.platform != "linux":
        return
    for connection in psutil.Process().net_connections("tcp"):
        if connection.laddr and connection.laddr.port == port:
            with suppress(OSError), socket.socket(fileno=os.dup(connection.fd)) as own:
                own.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_REPLY_SECONDS * 1000)


def on_stop_signal(action: Callable[[], object]) -> None:
    """Call `action` before the server's own handler. ASGI tells of a shutdown only after every request has ended."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGTERM, signal.SIGINT):
        if callable(servers := signal.getsignal(number)):

            def handle(number: int, frame: FrameType | None, servers: Callable[..., object] = servers) -> None:
                action()
                servers(number, frame)

            signal.signal(number, handle)
