import asyncio

import httpx
import pytest

from config.front.application import Front
from config.http.application import build
from config.http.callers import Keyring
from seasons.api.batching import ITEMS


class RememberingKeyring(Keyring):
    """It checks a key only once. A check in the middle of a test would let later requests overtake earlier ones."""

    checked = property(lambda self: vars(self).setdefault("kept", {}), lambda self, emptied: None)
    token_keys = property(lambda self: vars(self).setdefault("kept_for_tokens", {}), lambda self, emptied: None)


class InProcessFront:
    """The front in this process. Requests that are sent together all arrive before the first batch runs."""

    def __init__(self, runner):
        self.run = runner.run
        self.front = Front(build())
        self.front.prepared = True  # pytest's own signals and sockets are left alone.
        self.front.site.gate.keyring = RememberingKeyring()
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(self.front), base_url="http://testserver:8000")
        self.batch_sizes = []
        handler = self.front.batches.handler

        def noting(environ, start_response):
            self.batch_sizes.append(len(environ[ITEMS]))
            return handler(environ, start_response)

        self.front.batches.handler = noting

    def start(self, request):
        """Send a copy of an httpx request, from within `run`."""
        copy = self.client.build_request(
            request.method, httpx.URL(raw_path=request.url.raw_path), headers=request.headers, content=request.content
        )
        return asyncio.ensure_future(self.client.send(copy))

    def together(self, requests):
        async def send():
            return await asyncio.gather(*map(self.start, requests))

        return self.run(send())


@pytest.fixture(scope="session")
def shared_front(django_db_setup):
    with asyncio.Runner() as runner:
        yield InProcessFront(runner)


@pytest.fixture
def front(shared_front, api):
    shared_front.together([api.build_request("GET", "/v1/seasons/none")])
    shared_front.batch_sizes.clear()
    yield shared_front
    lanes = [getattr(shared_front.front, name) for name in ("reads", "players", "public", "writes", "admin")]
    assert [lane.capacity.held for lane in lanes] == [0] * len(lanes)
