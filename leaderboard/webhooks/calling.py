"""One POST to a receiver. It touches no database, so it may run in any thread."""

import asyncio
import logging
import socket
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

import httpx
from django.conf import settings

from leaderboard.webhooks import addresses
from seasons.errors import Invalid

log = logging.getLogger(__name__)

_tls = cache(httpx.create_ssl_context)


class Message(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes


class Outcome(NamedTuple):
    delivered: bool
    text: str


def post(message: Message) -> Outcome:
    """The time limit is on the whole call: one on each read would never stop a receiver that drips bytes."""
    seconds = settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS
    try:
        # Not asyncio.run, which on leaving waits for a name look-up that hangs.
        with closing(asyncio.new_event_loop()) as loop:
            status = loop.run_until_complete(asyncio.wait_for(_status(message, seconds), seconds))
    except (TimeoutError, httpx.TimeoutException):
        return Outcome(False, f"No answer within {seconds:g} s.")
    except Invalid as refusal:
        return Outcome(False, refusal.detail)
    except httpx.ProtocolError:  # Its text may quote the reply, which is not ours to show.
        return Outcome(False, "The receiver hung up, or did not answer in HTTP.")
    except (socket.gaierror, UnicodeError):
        return Outcome(False, "The host's name could not be resolved.")
    except (httpx.HTTPError, OSError) as error:
        return Outcome(False, f"The connection failed: {str(error) or type(error).__name__}")
    except Exception:  # Whatever one receiver provokes, its delivery must back off and the others go on.
        log.exception("A webhook call broke.")
        return Outcome(False, "The call broke. The worker's log says why.")
    note = " Redirects are not followed: give the final URL." if httpx.codes.is_redirect(status) else ""
    return Outcome(httpx.codes.is_success(status), f"HTTP {status}.{note}")


async def _status(message: Message, seconds: float) -> int:
    url = addresses.check_url(message.url)
    host = url.raw_host.decode()
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    *others, last = addresses.allowed_among([str(entry[4][0]) for entry in found])

    # The bare transport has no proxies or cookies, and never looks at a redirect.
    async with httpx.AsyncHTTPTransport(verify=_tls()) as transport:

        async def call(address: str, connect_seconds: float | None) -> int:
            # To the very address that was checked: a second look-up could give another.
            request = httpx.Request(
                "POST",
                url.copy_with(host=address),
                headers={**message.headers, "Host": url.netloc.decode()},
                content=message.body,
                extensions={"sni_hostname": host, "timeout": {"connect": connect_seconds}},
            )
            reply = await transport.handle_async_request(request)
            await reply.aclose()  # The body is never read.
            return reply.status_code

        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await call(address, seconds / 4)
        return await call(last, None)
