"""Takes a request's whole body before any thread sees it, within limits of size and time."""

import asyncio
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import WSGIEnvironment

from config.front.messages import Receive
from config.front.pools import Claim
from config.http import limits
from seasons.common.errors import Invalid, Problem

# A sender may pause for this long, and gets one more second in all for each SLOWEST_BYTES that it has sent.
PATIENCE_SECONDS = 10.0
SLOWEST_BYTES = 16 * 2**10
MEMORY_BYTES = 2**20  # A larger body waits in a temporary file.


class Body:
    def __init__(self, environ: WSGIEnvironment, receive: Receive) -> None:
        self.environ = environ
        self.receive = receive
        self.length = int(environ["CONTENT_LENGTH"]) if "CONTENT_LENGTH" in environ else None
        self.received = 0
        self.ended = self.length == 0
        self.failed = False
        self.file: IO[bytes] | None = None
        self.started_at = asyncio.get_running_loop().time()

    async def store(self, max_bytes: int, claim: Claim) -> None:
        """Put it where WSGI has it. A body that came in chunks then has a length like any other."""
        in_memory = self.length is not None and self.length <= MEMORY_BYTES
        file = self.file = BytesIO() if in_memory else SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self.environ["wsgi.input"] = file
        while not self.ended:
            piece = await self._next()
            if self.received > max_bytes:
                raise limits.too_large(max_bytes)
            claim.add(len(piece))
            file.write(piece)
        file.seek(0)
        self.environ["CONTENT_LENGTH"] = str(self.received)

    def close(self) -> None:
        """A request and its view refer to each other, so the file would otherwise wait for a garbage collection."""
        if self.file:
            self.file.close()

    async def discard(self) -> bool:
        """Most clients send all before they read, and would get a reset, not the reply. False if some is left."""
        if self.ended:
            return True
        if self.failed or (self.length or 0) > limits.MAX_DISCARDED_BYTES or "HTTP_EXPECT" in self.environ:
            return False
        try:
            while not self.ended and self.received <= limits.MAX_DISCARDED_BYTES:
                await self._next()
        except Problem:
            return False
        return self.ended

    async def _next(self) -> bytes:
        self.failed = True
        allowed_until = self.started_at + self.received / SLOWEST_BYTES
        try:
            async with asyncio.timeout_at(min(asyncio.get_running_loop().time(), allowed_until) + PATIENCE_SECONDS):
                message = await self.receive()
        except TimeoutError:
            raise Problem("request_timeout", "came too slowly. Send it again.", field="body", status=408) from None
        if message["type"] != "http.request":
            raise Invalid("ended before it was complete.", field="body")
        piece: bytes = message["body"]
        self.received += len(piece)
        self.failed, self.ended = False, self.received == self.length or not message.get("more_body")
        return piece
