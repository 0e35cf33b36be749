import secrets
import sys
from argparse import ArgumentParser
from typing import Any

from config.access import logins, roles
from seasons import commands


class Command(commands.RankbookCommand):
    help = "Make a login to the admin, and print its password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=[role.lower() for role in roles.ROLES])
        parser.add_argument("--password-stdin", action="store_true", help="Read the password instead of making one.")

    def handle(self, *args: Any, name: str, role: str, password_stdin: bool, **options: Any) -> None:
        password = sys.stdin.readline().rstrip("\r\n") if password_stdin else secrets.token_urlsafe(15)
        logins.create(name, role.capitalize(), password, actor=self.actor)
        if not password_stdin:
            self.stdout.write(password)
