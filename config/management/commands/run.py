import os
import sys
import tempfile
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError

from config.local import processes
from config.local.errors import CannotStart
from config.local.options import add_server_options
from config.local.ports import listening_address


class Command(BaseCommand):
    help = (
        "Become one of Rankbook's processes, for a container or a service manager. Starts no store, migrates nothing."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("process", choices=processes.NAMES)
        add_server_options(parser)

    def handle(self, *, process: str, host: str, port: int, workers: int | None, **options: Any) -> None:
        try:
            configured = (
                settings.SECRET_KEY and settings.DATABASE_URL and str(settings.NO_SERVER) not in settings.REDIS_URL
            )
        except ImproperlyConfigured:
            configured = False
        if not configured:
            raise CommandError("Set SECRET_KEY, DATABASE_URL and REDIS_URL, or use `rankbook up`.")
        if process == "web":
            try:
                host = listening_address(host, port)
            except CannotStart as error:
                raise CommandError(error) from error
            if not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="rankbook-metrics-")
        command = processes.services(host=host, port=port, workers=workers or processes.default_web_workers())[process]
        os.chdir(processes.CODE_ROOT)
        os.execv(sys.executable, command)
