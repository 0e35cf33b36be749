"""Sends commands to the index's Redis or Redis Cluster: one round trip to each node, however many commands.

redis-py's Cluster pipeline asks the server where each script's keys are and does not reload a lost script, so this
takes its slot map and its connections, and pipelines on those.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from hiredis import pack_command
from redis import ConnectionPool, Redis, RedisCluster, exceptions
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.retry import Retry

from leaderboard.index.errors import Full, Lost, Unreachable
from leaderboard.index.scripts import SOURCES, Command
from seasons.common.retries import retry

ATTEMPTS = 5
TRUSTED_SECONDS = 0.02
MIGRATION_PAUSE = 0.02
_NEXT_URL = re.compile(r"\s*,\s*(?=rediss?://)")
_FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)


def _in_order(replies: dict[int, Any]) -> list[Any]:
    """The replies in the order of their commands. The first that is an error is raised."""
    ordered = [replies[place] for place in range(len(replies))]
    for reply in ordered:
        if isinstance(reply, Exception):
            raise reply
    return ordered


class Outbox:
    """Takes the place of a Store for code that needs no replies, so that many callers share one round trip."""

    def __init__(self) -> None:
        self.commands: list[Command] = []

    def run(self, commands: Sequence[Command]) -> None:
        self.commands += commands

    def stream(self, batches: Iterable[Sequence[Command]]) -> None:
        self.commands += chain.from_iterable(batches)


class Store:
    def __init__(self, url: str, *, cluster: bool, timeout: float) -> None:
        self.url = url
        self.options: dict[str, Any] = {
            "protocol": 2,
            "socket_timeout": timeout,
            "socket_connect_timeout": min(timeout, 1),
            "retry": Retry(NoBackoff(), 0),
        }
        self.single = None if cluster else Redis.from_url(url, **self.options)
        self._cluster: RedisCluster | None = None
        self._idle: dict[ConnectionPool, list[tuple[float, Any]]] = defaultdict(list)

    def one(self, command: Command) -> Any:
        return self.run([command])[0]

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """The replies, in order. Commands on one key run in order."""
        with self._translated():
            sent = dict(enumerate(commands))
            replies = self._exchange(sent, {})
            return retry(
                lambda: _in_order(replies),
                on=exceptions.ResponseError,
                times=1 + ATTEMPTS,
                recover=lambda _: self._resend(sent, replies),
            )

    def stream(self, batches: Iterable[Sequence[Command]]) -> None:
        """Run batches whose order does not matter. Two are under way while the next is made, so Redis never waits."""
        waiting = filter(None, batches)
        first, second = next(waiting, None), next(waiting, None)
        if first is None:
            return
        if second is None:  # A thread would cost more than a small batch does.
            self.run(first)
            return
        with ThreadPoolExecutor(2) as senders:
            older = senders.submit(self.run, first)
            newer = senders.submit(self.run, second)
            for batch in waiting:
                older.result()
                older, newer = newer, senders.submit(self.run, batch)
            older.result()
            newer.result()

    @contextmanager
    def together(self) -> Iterator[Outbox]:
        """What the block puts into the outbox is run at its end."""
        yield (outbox := Outbox())
        if outbox.commands:
            self.run(outbox.commands)

    def keys(self, pattern: str) -> Iterator[str]:
        with self._translated():
            for key in (self.single or self._nodes()).scan_iter(match=pattern, count=1000):
                yield key.decode(errors="replace")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            code = str(error).partition(" ")[0]  # Redis begins an error with its code. lua/shard.lua raises LOST.
            if isinstance(error, exceptions.ResponseError) and code in ("LOST", "WRONGTYPE"):
                raise Lost(str(error).removeprefix("LOST ").partition(" script:")[0]) from error
            if isinstance(error, exceptions.OutOfMemoryError):
                raise Full(str(error)) from error
            if self._cluster:
                with suppress(*_FAILURES):  # A replica may have taken over.
                    self._cluster.nodes_manager.initialize()
            raise Unreachable(str(error)) from error

    def _resend(self, commands: dict[int, Command], replies: dict[int, Any]) -> None:
        """Send again what was only redirected, or named a script that the server has not seen. Updates `replies`."""
        failed = {place: replies[place] for place in commands if isinstance(replies[place], Exception)}
        asked = {}
        for place, error in failed.items():
            if isinstance(error, exceptions.NoScriptError):
                commands[place] = ("EVAL", SOURCES[commands[place][1]], *commands[place][2:])
            elif type(error) is exceptions.AskError:
                if node := self._nodes().get_node(error.host, error.port):
                    asked[place] = self._nodes().get_redis_connection(node).connection_pool
            elif self.single or not isinstance(error, exceptions.MovedError | exceptions.TryAgainError):
                raise error
        if any(isinstance(error, exceptions.MovedError) for error in failed.values()):
            self._nodes().nodes_manager.initialize()
        if any(isinstance(error, exceptions.TryAgainError) for error in failed.values()):
            time.sleep(MIGRATION_PAUSE)
        replies.update(self._exchange({place: commands[place] for place in failed}, asked))

    def _exchange(self, commands: dict[int, Command], asked: dict[int, ConnectionPool]) -> dict[int, Any]:
        """Write to every node, then read from every node. `asked` commands go where a slot is being moved to."""
        batches: dict[ConnectionPool, list[tuple[int, Command]]] = defaultdict(list)
        if self.single:
            batches[self.single.connection_pool] = list(commands.items())
        else:
            for place, command in commands.items():
                if place in asked:
                    batches[asked[place]].append((-1, ("ASKING",)))
                batches[asked.get(place) or self._pool_for(command)].append((place, command))
        replies: dict[int, Any] = {}
        borrowed: list[tuple[ConnectionPool, Any]] = []
        try:
            for pool, batch in batches.items():
                connection = self._borrow(pool)
                borrowed.append((pool, connection))
                # redis-py's own packing looks at each argument in Python first, which costs more than the command.
                packed = b"".join([pack_command(command) for _, command in batch])  # type: ignore[arg-type]
                connection.send_packed_command([packed], check_health=False)
            for pool, connection in borrowed:
                for place, _ in batches[pool]:
                    try:
                        replies[place] = connection.read_response()
                    except exceptions.ResponseError as error:
                        replies[place] = error
        except BaseException:
            for _, connection in borrowed:
                connection.disconnect()  # An unread reply must never be taken for the next command's.
            raise
        finally:
            for pool, connection in borrowed:
                self._idle[pool].append((time.monotonic(), connection))
        replies.pop(-1, None)
        return replies

    def _borrow(self, pool: ConnectionPool) -> Any:
        """The pool tests each connection that it lends, at the cost of a small command. One just used needs no test."""
        try:
            used_at, connection = self._idle[pool].pop()
        except IndexError:
            return pool.get_connection()
        if connection.pid == os.getpid() and time.monotonic() - used_at < TRUSTED_SECONDS:
            return connection
        pool.release(connection)
        return pool.get_connection()

    def _pool_for(self, command: Command) -> ConnectionPool:
        cluster = self._nodes()
        node = cluster.get_node_from_key(command[3] if command[0] in ("EVAL", "EVALSHA") else command[1])
        pool: ConnectionPool = cluster.get_redis_connection(node).connection_pool
        return pool

    def _nodes(self) -> Any:
        if self._cluster is None:
            # Several URLs, so that a process can start while a node is down. The first gives the login for all.
            first, *others = _NEXT_URL.split(self.url)
            seeds = [ClusterNode(url.hostname, url.port or 6379) for url in map(urlsplit, others)]  # type: ignore[no-untyped-call]
            # The seeds are kept, as their names still lead to the cluster after every node's address has changed.
            self._cluster = RedisCluster.from_url(
                first, startup_nodes=seeds, dynamic_startup_nodes=False, require_full_coverage=False, **self.options
            )
        return self._cluster
