"""Logs, request rates and proxies."""

from django.core.exceptions import ImproperlyConfigured

from config.settings.base import env


def _one_of(name: str, *choices: str) -> str:
    chosen: str = env.str(name, "").lower() or choices[0]
    if chosen not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return chosen


RANKBOOK_RATE_PER_KEY = env.int("RANKBOOK_RATE_PER_KEY", 1_000_000)
RANKBOOK_RATE_PER_PLAYER = env.int("RANKBOOK_RATE_PER_PLAYER", 100)
RANKBOOK_RATE_PER_ADDRESS = env.int("RANKBOOK_RATE_PER_ADDRESS", 1_000)
RANKBOOK_ID_RATE_PER_ADDRESS = env.int("RANKBOOK_ID_RATE_PER_ADDRESS", 50_000)
RANKBOOK_TRUSTED_PROXIES = env.int("RANKBOOK_TRUSTED_PROXIES", 0)
RANKBOOK_LOG_FORMAT = _one_of("RANKBOOK_LOG_FORMAT", "text", "json")
RANKBOOK_LOG_LEVEL = _one_of("RANKBOOK_LOG_LEVEL", "warning", "info", "error")

_level = RANKBOOK_LOG_LEVEL.upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "config.monitoring.logs.Text"}, "json": {"()": "config.monitoring.logs.Json"}},
    "filters": {"quiet": {"()": "config.monitoring.logs.Quiet"}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": RANKBOOK_LOG_FORMAT,
            "filters": ["quiet"],
            "level": _level,
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _level} for name in ("config", "leaderboard", "scores", "seasons")},
        # Django's warnings are about refused requests, which /metrics counts.
        "django": {"handlers": [], "level": "ERROR"},
        "_granian": {"handlers": [], "propagate": True},
        # It warns whenever a worker stops with a tick on its way.
        "kombu.transport.virtual.base": {"level": "ERROR"},
    },
}
