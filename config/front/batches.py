"""Merges requests that differ in one item into one call of their viewset, and splits its reply.

There is no timer. Whoever arrives while a batch runs goes into the next, so an idle server adds no wait.
"""

import asyncio
import re
from collections.abc import Hashable
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication, WSGIEnvironment

from django.urls import URLPattern, URLResolver, get_resolver

from config.access.authentication import credential_of
from config.front import messages
from config.front.messages import Reply
from config.front.pools import Pool
from config.http import errors, handlers
from seasons.api.batching import ITEMS, MAY_WAIT, PARTS, WAIT, Asked, Item, Wait
from seasons.common.errors import Problem, WouldWait

MAX_REQUESTS = 256
MAX_BODY_BYTES = 8 * 2**10  # A result is far smaller, unless it is indented beyond reason.

_with_board = re.compile(r"((?:[^%]*&)?)board_id=([A-Za-z0-9_-]+)(&[^%]*|)").fullmatch


class Member(NamedTuple):
    """Requests with the same key can share a call. It holds the credential, so callers with other rights never do."""

    key: Hashable
    item: object


class _Queued(NamedTuple):
    environ: WSGIEnvironment
    item: object
    reply: "asyncio.Future[Reply | Wait | None]"


class Batches:
    def __init__(self, handler: WSGIApplication) -> None:
        self.handler = handler
        self.routes = _batched_routes()
        self.queues: dict[Hashable, list[_Queued]] = {}
        self.tasks: set[asyncio.Task[None]] = set()

    def member(self, environ: WSGIEnvironment) -> Member | None:
        """None for a request that has to be answered alone."""
        for route, kind in self.routes.get(environ["REQUEST_METHOD"], ()):
            if not (found := route.fullmatch(environ["PATH_INFO"])):
                continue
            item: object = None
            query, board_id = environ["QUERY_STRING"], None
            if kind is Item.PLAYER:
                # A board that is named once, and plainly, is part of the item. Any other query is compared whole.
                if query.count("board_id") == 1 and (parts := _with_board(query)):
                    query, board_id = (parts[1], parts[3]), parts[2]
                item = Asked(found["player_id"].encode("latin-1").decode(), board_id)
            elif kind is Item.BODY:
                if not 0 < int(environ.get("CONTENT_LENGTH", 0)) <= MAX_BODY_BYTES:
                    return None
                item = environ["wsgi.input"].read()
                environ["wsgi.input"].seek(0)
            sent = (query, credential_of(environ), environ.get("CONTENT_TYPE"))
            return Member((route, found["season_id"], sent), item)
        return None

    def join(
        self, member: Member, environ: WSGIEnvironment, pool: Pool, group: Hashable
    ) -> "asyncio.Future[Reply | Wait | None]":
        """The future gives None if the request has to be answered alone after all."""
        key, loop = (member.key, environ[MAY_WAIT]), asyncio.get_running_loop()
        if key not in self.queues:
            self.queues[key] = []
            self.tasks.add(task := loop.create_task(self._drain(key, pool, group)))
            task.add_done_callback(self.tasks.discard)
        self.queues[key].append(queued := _Queued(environ, member.item, loop.create_future()))
        return queued.reply

    async def _drain(self, key: Hashable, pool: Pool, group: Hashable) -> None:
        queue = self.queues[key]
        # Batches are a group of their own, so that a season's slow requests cannot take their turns.
        own, shared = pool.turns((group, "batches"))
        while queue:
            async with own, shared:
                await _gather(queue)
                batch, queue[:] = queue[:MAX_REQUESTS], queue[MAX_REQUESTS:]
                replies: list[Reply | Wait | None] = [None] * len(batch)
                try:
                    replies = await pool.in_thread(self._answer, batch)
                except Exception:
                    handlers.log.exception("A batch failed, so its requests are answered one by one.")
            for queued, reply in zip(batch, replies, strict=True):
                if not queued.reply.done():
                    queued.reply.set_result(reply)
        del self.queues[key]

    def _answer(self, batch: list[_Queued]) -> list[Reply | Wait | None]:
        environ = {**batch[0].environ, ITEMS: [queued.item for queued in batch]}
        shared = messages.call(self.handler, environ)
        if shared.status == 500:  # One request may have met a bug. The others must not share its fate.
            return [None] * len(batch)
        observed: handlers.Observed = environ[handlers.OBSERVED]
        replies: list[Reply | Wait | None] = []
        for queued, part in zip(batch, environ.get(PARTS) or [environ.get(WAIT)] * len(batch), strict=True):
            if isinstance(part, WouldWait | Wait):
                replies.append(part if isinstance(part, Wait) else None)
                continue
            if isinstance(part, Problem):
                headers = list((dict(shared.headers) | errors.headers_of(part)).items())
                reply, code = Reply(part.status, headers, errors.body_of(part)), part.code
            else:
                reply, code = shared if part is None else Reply(200, shared.headers, part), observed.code
            handlers.count(observed, queued.environ["HTTP_X_REQUEST_ID"], reply.status, code)
            replies.append(reply)
        return replies


async def _gather(queue: list[_Queued]) -> None:
    """Let the loop first send the last replies, and take in the requests that have already arrived.

    It has to do that work anyway, and would compete with the batch for Python's lock. This way the batch is larger.
    """
    length = 0
    while length < len(queue) < MAX_REQUESTS:
        length = len(queue)
        await asyncio.sleep(0)
        await asyncio.sleep(0)  # A request takes one round of the loop to start, and another to join.


def _batched_routes() -> dict[str, list[tuple[re.Pattern[str], Item]]]:
    """By method, the routes whose viewset lists their action in `batched`."""
    routes: dict[str, list[tuple[re.Pattern[str], Item]]] = {}
    for prefix in get_resolver().url_patterns:
        for route in prefix.url_patterns if isinstance(prefix, URLResolver) else ():
            view: Any = route.callback if isinstance(route, URLPattern) else None
            for method, action in getattr(view, "actions", {}).items():
                if method != "head" and action in view.cls.batched:
                    pattern = re.compile(f"/{prefix.pattern}{str(route.pattern).removeprefix('^')}")
                    routes.setdefault(method.upper(), []).append((pattern, view.cls.batched[action]))
    return routes
