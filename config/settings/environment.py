"""Reads settings from environment variables."""

from typing import Any

import environ


class Env(environ.Env):  # type: ignore[misc]
    """django-environ takes every value that begins with `$` for another variable's name, and so loses such a secret.

    Here it is a name only if that variable is set.
    """

    def get_value(
        self, var: str, cast: Any = None, default: Any = environ.Env.NOTSET, parse_default: bool = False
    ) -> Any:
        text = self.ENVIRON.get(var, "")
        if text.startswith("$") and text.lstrip("$") not in self.ENVIRON:
            return self.parse_value(text, cast)
        return super().get_value(var, cast, default, parse_default)
