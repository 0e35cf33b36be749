from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from django.db.models import Q
from django.utils import timezone

from config.access import keys
from config.access.models import ApiKey
from seasons import commands


class Command(commands.RankbookCommand):
    help = "Revoke an API key. It stops working within 5 seconds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help=f"its name, or its first {keys.PREFIX_LENGTH} characters")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        found = list(ApiKey.objects.filter(Q(name=name) | Q(prefix=name[: keys.PREFIX_LENGTH]), revoked_at=None))
        if not found:
            raise CommandError("No key in use has that name or begins that way.")
        if len(found) > 1:
            raise CommandError(f"Several keys have that name. Give one of: {', '.join(key.prefix for key in found)}.")
        keys.revoke(found[0], actor=self.actor, now=timezone.now())
        self.stdout.write(f"Revoked {found[0].name} ({found[0].prefix}...).")
