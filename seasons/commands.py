"""The base of Rankbook's commands: a refusal or an outage is one line and exit code 1."""

import getpass
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import InterfaceError, OperationalError
from django.utils import timezone
from psycopg.errors import ReadOnlySqlTransaction

from seasons import catalog
from seasons.common.errors import Problem
from seasons.models import Season


class RankbookCommand(BaseCommand):
    requires_system_checks: list[str] = []

    @property
    def actor(self) -> str:
        return f"command:{getpass.getuser()}"

    def season(self, name: str) -> Season:
        return catalog.reload(catalog.current(name, timezone.now()))

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not settings.DATABASE_URL:
            raise CommandError("There is no database. Start `rankbook up` first, or set DATABASE_URL and REDIS_URL.")
        try:
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(problem.detail) from problem
        except (OperationalError, InterfaceError) as error:
            reason = str(error).partition("\n")[0]
            if isinstance(error.__cause__, ReadOnlySqlTransaction):
                raise CommandError(f"PostgreSQL is read-only. Is DATABASE_URL the primary's? ({reason})") from error
            raise CommandError(f"PostgreSQL did not answer. Is `rankbook up` running? ({reason})") from error
