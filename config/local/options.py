"""The flags of every command that runs the whole of Rankbook."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from config.local.ports import LOOPBACK


def add_server_options(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_up_to(65_535), default=8000, help="default: 8000")
    parser.add_argument("--host", default=LOOPBACK, help=f"default: {LOOPBACK}; 0.0.0.0 lets other machines in")
    parser.add_argument("--workers", type=_up_to(256), help="web processes; default: one a core, at most 8")


def _up_to(highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 1 <= int(text) <= highest:
            raise ArgumentTypeError(f"must be from 1 to {highest}")
        return int(text)

    return number
