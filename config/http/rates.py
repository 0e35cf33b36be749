"""Request rates. A request is counted in its own process, and `settle` shares the counts through Redis in one call."""

from importlib.resources import files
from math import ceil

from django_redis import get_redis_connection
from redis import RedisError

BURST_SECONDS = 2
# A caller who asks one process for less than this share of the limit is not worth telling Redis about.
NOTABLE_SHARE = 0.02

_CHARGE = (files("config.http") / "rates.lua").read_text(encoding="utf-8")


class Meter:
    """`used` only grows, and only requests write it, so settling needs no lock."""

    __slots__ = ("ceiling", "charged", "rate", "used", "watched")

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.used = self.charged = 0
        self.ceiling = rate * BURST_SECONDS
        self.watched = False  # while its shared bucket is not full


class Rates:
    def __init__(self) -> None:
        self._meters: dict[str, Meter] = {}
        self._enforced = True

    def wait(self, caller: str, rate: int, cost: int = 1) -> int:
        """Count a request and give 0, or give the seconds until one will be let in.

        A request that costs more than the caller has left is let in, and the rest is owed.
        """
        meter = self._meters.get(caller) or self._meters.setdefault(caller, Meter(rate))
        if meter.used >= meter.ceiling and self._enforced:
            return ceil((meter.used + 1 - meter.ceiling) / rate)
        meter.used += cost
        return 0

    def settle(self) -> None:
        due = {
            f"rankbook:rate.1:{caller}": (meter, meter.used)
            for caller, meter in self._meters.copy().items()
            if meter.watched or meter.used - meter.charged >= meter.rate * NOTABLE_SHARE
        }
        if not due:
            return
        charges = [number for meter, used in due.values() for number in (meter.rate, used - meter.charged)]
        try:
            balances = get_redis_connection().eval(_CHARGE, len(due), *due, BURST_SECONDS, *charges)
        except RedisError:
            self._meters, self._enforced = {}, False
            return
        for (meter, used), tokens in zip(due.values(), balances, strict=True):
            meter.charged, meter.ceiling, meter.watched = used, used + tokens, tokens < meter.rate * BURST_SECONDS
        self._enforced = True

    def forget_the_quiet(self) -> None:
        self._meters = {caller: meter for caller, meter in self._meters.copy().items() if meter.watched}
