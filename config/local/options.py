"""The flags and the base class of the commands that run Rankbook's processes."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.local.errors import CannotStart
from config.local.ports import LOOPBACK


class ServerCommand(BaseCommand):
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except CannotStart as error:
            raise CommandError(error) from error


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
