"""One POST to a receiver. It touches no database, so it may run in any thread."""

import asyncio
import logging
import socket
import time
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple, Self

import httpx
from django.conf import settings
from django.utils.http import parse_http_date_safe

from leaderboard.webhooks import addresses
from seasons.common.errors import Invalid

log = logging.getLogger(__name__)

_tls = cache(httpx.create_ssl_context)


class WebhookRequest(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes


class Outcome(NamedTuple):
    delivered: bool
    text: str


class CallRefused(Outcome):
    """The receiver answered, but not with a success."""

    gone: bool  # It wants no more calls.
    retry_after: float  # The seconds that it asks to be left alone for.

    def __new__(cls, text: str, *, gone: bool = False, retry_after: float = 0) -> Self:
        refusal = super().__new__(cls, False, text)
        refusal.gone, refusal.retry_after = gone, retry_after
        return refusal


def post(message: WebhookRequest) -> Outcome:
    """The time limit is on the whole call: one on each read would never stop a receiver that drips bytes."""
    seconds = settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS
    try:
        # Not asyncio.run, which on leaving waits for a name look-up that hangs.
        with closing(asyncio.new_event_loop()) as loop:
            reply = loop.run_until_complete(asyncio.wait_for(_reply(message, seconds), seconds))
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
    return _outcome(reply)


def _outcome(reply: httpx.Response) -> Outcome:
    status = reply.status_code
    if reply.is_success:
        return Outcome(True, f"HTTP {status}.")
    if status == httpx.codes.GONE:
        return CallRefused(f"HTTP {status}.", gone=True)
    note = " Redirects are not followed: give the final URL." if httpx.codes.is_redirect(status) else ""
    return CallRefused(f"HTTP {status}.{note}", retry_after=_seconds(reply.headers.get("Retry-After", "")))


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else asks for no wait."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    return max(0, (parse_http_date_safe(retry_after) or 0) - time.time())


async def _reply(message: WebhookRequest, seconds: float) -> httpx.Response:
    url = addresses.check_url(message.url)
    host = url.raw_host.decode()
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    *others, last = addresses.allowed_among([str(entry[4][0]) for entry in found])

    # The bare transport has no proxies or cookies, and never looks at a redirect.
    async with httpx.AsyncHTTPTransport(verify=_tls()) as transport:

        async def call(address: str, connect_seconds: float | None) -> httpx.Response:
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
            return reply

        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await call(address, seconds / 4)
        return await call(last, None)
