"""A stand-in for the first release's filter of Kafka's log, whose work `config.monitoring.logs.Quiet` now does."""

import logging

from cachetools import TTLCache

from config.monitoring.logs import REPEAT_SECONDS


class Unrepeated(logging.Filter):
    def __init__(self) -> None:
        self.logged: TTLCache[str, bool] = TTLCache(100, REPEAT_SECONDS)

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        return text not in self.logged and self.logged.setdefault(text, True)
