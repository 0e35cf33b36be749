"""Formats log lines as text or JSON. It adds the request's id, masks secrets, and drops repeated warnings."""

import logging
import re
import threading
import time
from contextvars import ContextVar
from typing import Any

from cachetools import TTLCache
from pythonjsonlogger.json import JsonFormatter

REPEAT_SECONDS = 30

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_SECRET = re.compile(
    r"""(?x)
      (rb_[0-9a-f]{7}) [0-9a-f]{41}     # an API key; the prefix that the admin shows is kept
    | (eyJ) [\w-]+ \. [\w-]+ \. [\w-]+  # a player's token
    | (whsec_) [\w+/=-]+                # a webhook's secret
    | (://[^\s:/@]*:) [^\s/]+ (?=@)     # a password in a URL
    | (password=) [^\s&]+               # or in its query, or in a connection string
    """
)
# These report every failed attempt to reach the broker, each with a traceback that says nothing more.
_BROKER_LOGGERS = ("celery.beat", "celery.worker.consumer", "kombu")
# While every Kafka broker is down, this one logs the same error many times a second.
_KAFKA_LOGGER = "scores.kafka.consumer.client"


def redact(text: str) -> str:
    return _SECRET.sub(lambda found: f"{found[found.lastindex or 0]}***", text)


class Text(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s%(during)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")

    def format(self, record: logging.LogRecord) -> str:
        record.during = f" [{request_id.get()}]" if request_id.get() else ""
        return redact(super().format(record))


class Json(JsonFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "traceback"}
        super().__init__(["levelname", "name", "message"], rename_fields=names, timestamp="time")

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        """Only plain values are kept: Django attaches the whole request, and Celery a task's arguments."""
        fields = {**log_data, "time": log_data["time"].isoformat(), "request_id": request_id.get()}
        plain = {name: value for name, value in fields.items() if isinstance(value, str | int | float)}
        return {name: redact(value) if isinstance(value, str) else value for name, value in plain.items()}


class Quiet(logging.Filter):
    """Lets a warning through once in REPEAT_SECONDS. An error that may be a bug always passes."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: TTLCache[tuple[str, str], bool] = TTLCache(1000, REPEAT_SECONDS)
        self._guard = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "django.request":  # A 503 is no bug, and the code that met the outage logs it.
            return getattr(record, "status_code", None) != 503
        if record.name.startswith("django.security."):
            record.exc_info = None
            return self._is_new(record.name, "")
        if record.name.startswith(_BROKER_LOGGERS) and record.levelno < logging.CRITICAL:
            template = str(record.msg)
            record.msg, record.args, record.exc_info = record.getMessage().strip().partition("\n")[0], (), None
            return self._is_new(record.name, template)
        limited = record.levelno == logging.WARNING or record.name == _KAFKA_LOGGER
        return not limited or self._is_new(record.name, record.getMessage())

    def _is_new(self, logger: str, message: str) -> bool:
        with self._guard:
            if (logger, message) in self._seen:
                return False
            self._seen[logger, message] = True
            return True
