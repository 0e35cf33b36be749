from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import InterfaceError, OperationalError

from config.local import processes
from config.local.ports import LOOPBACK
from config.local.readiness import why_not_ready
from config.monitoring import health
from seasons.common import citus

MAX_TICK_AGE_SECONDS = 15
MAX_WAITING_JOBS = 100


class Command(BaseCommand):
    help = "Exit with 0 if a process is doing its work, and otherwise say why not. For a container's health check."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("process", choices=[*processes.NAMES, "database"], help="database also lists its servers")
        parser.add_argument("--port", type=int, default=8000, help="of web; default: 8000")

    def handle(self, *, process: str, port: int, **options: Any) -> None:
        if reason := self._why_no_database() if process == "database" else _why_unhealthy(process, port):
            raise CommandError(reason)

    def _why_no_database(self) -> str | None:
        try:
            nodes = citus.nodes()
        except (OperationalError, InterfaceError):
            return "PostgreSQL does not answer."
        self.stdout.write("\n".join(map(str, nodes)) or "One PostgreSQL server holds the whole ledger, and answers.")
        silent = [node.address for node in nodes if not node.answers]
        return f"No answer from {', '.join(silent)}." if silent else None


def _why_unhealthy(process: str, port: int) -> str | None:
    if process == "web":  # /readyz fails while a store is down, although web still serves what it can.
        return why_not_ready(f"http://{LOOPBACK}:{port}", "/healthz")
    if (queues := health.queue_lengths()) is None:
        return "Redis does not answer."
    if process == "jobs":
        return f"{queues['jobs']} jobs are waiting." if queues["jobs"] > MAX_WAITING_JOBS else None
    if health.tick_age() > MAX_TICK_AGE_SECONDS:
        return f"No tick in {MAX_TICK_AGE_SECONDS} s. A tick needs beat, the publish worker and PostgreSQL."
    return None
