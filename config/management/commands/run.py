import os
import sys
import tempfile
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError

from config.local import processes
from config.local.options import ServerCommand
from config.local.ports import listening_address


class Command(ServerCommand):
    help = (
        "Become one of Rankbook's processes, for a container or a service manager. Starts no store, migrates nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("process", choices=processes.NAMES)
        super().add_arguments(parser)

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
            host = listening_address(host, port)
            if not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="rankbook-metrics-")
        command = processes.services(host=host, port=port, workers=workers or processes.default_web_workers())[process]
        os.chdir(processes.CODE_ROOT)
        os.execv(sys.executable, command)
