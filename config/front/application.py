"""The ASGI application. It takes the WSGI application's steps in the same order, and waits without a thread."""

import asyncio
import re
from collections.abc import Hashable
from typing import NamedTuple
from wsgiref.types import WSGIEnvironment

from django.conf import settings

from config.front import messages, process, waiting
from config.front.batches import Batches
from config.front.bodies import Body
from config.front.messages import Message, Receive, Reply, Send
from config.front.pools import MERGED_REQUEST_BYTES, REQUEST_BYTES, Capacity, Claim, Pool
from config.http import errors, limits, middleware, reply_cache
from config.http.application import Site
from config.http.gate import PROBES, TOKEN
from seasons.api.base import COUNT_IDS
from seasons.api.batching import MAY_WAIT, WAIT, Wait
from seasons.common.errors import Problem

MIB = 2**20
STREAM_BYTES = 6 * messages.PIECE_BYTES  # The server holds a few pieces of a reply that is read slowly.

_season_of = re.compile(r"/(?:v1/seasons|internal/v1/seasons|boards)/([^/:]+)").match
_is_write = re.compile(r"/internal/v1/(?:seasons/[^/]+/scores:|players)").match


class Lane(NamedTuple):
    """Where a kind of request runs, and how much of that kind may wait."""

    pool: Pool
    capacity: Capacity


class Front:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.batches = Batches(site.api)
        # Each thread may hold a connection to PostgreSQL. config/local/processes.py knows their sum.
        reads, admin = Pool("reads", threads=3, per_group=2), Pool("admin", threads=3, per_group=2)
        self.checks = Pool("checks", threads=2, per_group=1)
        self.reads = Lane(reads, Capacity(192 * MIB))
        self.players = Lane(reads, Capacity(192 * MIB))
        self.public = Lane(reads, Capacity(192 * MIB))
        self.writes = Lane(Pool("writes", threads=4, per_group=2), Capacity(64 * MIB))
        self.admin = Lane(admin, Capacity(64 * MIB))
        self.uploads = Lane(admin, Capacity(2 * settings.RANKBOOK_MAX_UPLOAD_BYTES))
        self.probes = Lane(self.checks, Capacity(16 * MIB))
        self.unchecked_keys = Capacity(192 * MIB)
        self.waiters = waiting.Waiters(reads)
        self.prepared = False

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        if not self.prepared:
            self._prepare(int(scope["server"][1]))
        environ = messages.environ_of(scope)
        self.site.gate.identify(environ)
        has_body = environ.pop("HTTP_TRANSFER_ENCODING", None) or "CONTENT_LENGTH" in environ
        body, claim = Body(environ, receive) if has_body else None, None
        try:
            gate = self.site.gate
            if problem := gate.check(environ) if gate.can_check_at_once(environ) else await self._check_key(environ):
                raise problem
            if cached := self.site.replies.find(environ):
                reply = Reply(*reply_cache.answer(cached, environ))
            else:
                lane, group = self._lane(environ)
                claim = Claim(lane.capacity, group)
                reply = await self._respond(environ, body, lane.pool, claim)
        except Exception as error:
            if not (problem := errors.as_problem(error)):
                raise
            reply = messages.refusal(problem.detached(), environ)
        finally:
            if body:
                body.close()
            if claim:
                claim.release()
        if body and not await body.discard():
            reply = reply._replace(headers=[*reply.headers, ("Connection", "close")])
        if reply.rest:
            await self._stream(reply, environ, receive, send)
        else:
            await send(messages.start_message(reply, environ))
            await send(messages.body_message(reply.body))

    def _prepare(self, port: int) -> None:
        self.prepared, loop = True, asyncio.get_running_loop()
        process.time_out_slow_readers(port)
        process.on_stop_signal(lambda: loop.call_soon_threadsafe(self.waiters.stop))

    async def _check_key(self, environ: WSGIEnvironment) -> Problem | None:
        """Unknown keys take turns apart from those that were good a second ago, and so cannot hold them up."""
        gate = self.site.gate
        claim = Claim(self.unchecked_keys, gate.is_familiar(environ))
        claim.add(MERGED_REQUEST_BYTES)
        try:
            own, shared = self.checks.turns(claim.group)
            async with own, shared:
                if gate.can_check_at_once(environ):  # The request before this one had the same key.
                    return gate.check(environ)
                return await self.checks.in_thread(gate.check, environ)
        finally:
            claim.release()

    def _lane(self, environ: WSGIEnvironment) -> tuple[Lane, Hashable]:
        """The lane, and the group within it. Here a request to the API that has a key has a good one."""
        path = environ["PATH_INFO"]
        season = found[1] if (found := _season_of(path)) else ""
        if "HTTP_AUTHORIZATION" in environ:
            if path.startswith("/v1/"):
                return self.players if TOKEN in environ else self.reads, season
            if path.startswith("/internal/"):
                return (self.writes, season) if _is_write(path) else (self.admin, "api")
            if path == "/metrics":
                return self.admin, path
        if path.startswith("/admin/sso/"):  # A slow provider must leave a thread for the pages and for passwords.
            return self.admin, "sso"
        if path.startswith("/admin/"):
            return self.uploads if middleware.is_large(environ) else self.admin, path == "/admin/login/"
        return (self.probes, path) if path in PROBES else (self.public, season)

    async def _respond(self, environ: WSGIEnvironment, body: Body | None, pool: Pool, claim: Claim) -> Reply:
        handler, max_bytes = self.site.handler_for(environ["PATH_INFO"])
        if problem := limits.check(environ, max_bytes):
            raise problem
        claim.add(MERGED_REQUEST_BYTES)
        if body:
            if handler is self.site.api or await self._may_send(environ, body, max_bytes):
                await body.store(max_bytes, claim)
            else:  # Django sends it to the login without reading the body.
                environ["CONTENT_LENGTH"] = str(body.length or max_bytes)
        member, loop = self.batches.member(environ), asyncio.get_running_loop()
        wait_until, environ[MAY_WAIT], has_waited = loop.time() + waiting.SECONDS, True, False
        while True:
            reply = await self.batches.join(member, environ, pool, claim.group) if member else None
            if reply is None:
                claim.add(REQUEST_BYTES, force=has_waited)
                reply = await pool.run(claim.group, messages.call, handler, environ)
                reply = environ.pop(WAIT, reply)
            if not isinstance(reply, Wait):
                break
            # Waiters have a bound of their own, so they leave room for others, and are not refused when they wake.
            claim.release()
            has_waited = True
            environ.pop(COUNT_IDS, None)  # Its ids have been counted against its rate.
            if body:
                claim.add(body.received, force=True)
                environ["wsgi.input"].seek(0)
            await self.waiters.wait(reply, until=wait_until, group=("HTTP_AUTHORIZATION" in environ, TOKEN in environ))
            environ[MAY_WAIT] = loop.time() < wait_until - waiting.POLL_SECONDS and not self.waiters.stopping
        if not reply.rest and reply_cache.may_keep(environ, reply.status, reply.headers):
            return Reply(*reply_cache.answer(self.site.replies.keep(environ, reply.headers, reply.body), environ))
        return reply

    async def _may_send(self, environ: WSGIEnvironment, body: Body, max_bytes: int) -> bool:
        """Only somebody who is logged in may make a page's handler store a large form, or one of unknown size."""
        if (max_bytes if body.length is None else body.length) <= limits.MAX_ANONYMOUS_FORM_BYTES:
            return True
        return await self.admin.pool.run("logins", middleware.is_logged_in, environ)

    async def _stream(self, reply: Reply, environ: WSGIEnvironment, receive: Receive, send: Send) -> None:
        """A thread makes one piece at a time, and none is held while the client reads."""
        lane, group = self._lane(environ)
        rest, claim = reply.rest, Claim(lane.capacity, group)
        assert rest
        claim.add(STREAM_BYTES, force=True)
        gone = asyncio.ensure_future(_disconnect(receive))
        try:
            await send(messages.start_message(reply, environ))
            piece = reply.body
            while not (rest.ended or gone.done() or environ["REQUEST_METHOD"] == "HEAD"):
                await send(messages.body_message(piece, more=True))
                piece = await lane.pool.run(group, rest.read)
            await send(messages.body_message(piece))
        finally:
            gone.cancel()
            claim.release()
            if not rest.ended:
                await lane.pool.run(group, rest.close)


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
