"""This process's connections to the index."""

from functools import cache

from django.conf import settings

from leaderboard.index.store import Store


@cache
def _store(url: str, cluster: bool, timeout: float) -> Store:
    return Store(url, cluster=cluster, timeout=timeout)


def for_reads() -> Store:
    """This connection has a short timeout, as a request is waiting."""
    return _store(settings.INDEX_REDIS_URL, settings.INDEX_REDIS_CLUSTER, 2)


def for_writes() -> Store:
    return _store(settings.INDEX_REDIS_URL, settings.INDEX_REDIS_CLUSTER, 10)
