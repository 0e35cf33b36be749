"""The `rankbook` command."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    # Not setdefault: a shell that is set up for another Django project must not redirect this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    execute_from_command_line(["rankbook", *sys.argv[1:]])
