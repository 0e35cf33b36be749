"""Imports a board from a plain Redis sorted set."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import isfinite
from typing import cast

import redis
from redis import exceptions

from scores.imports import importer, staging
from scores.imports.options import Options, check_scale
from scores.imports.report import ImportReport, Progress
from scores.imports.rows import Fault, Row, shown
from seasons.boards import MAIN, Boards
from seasons.common import values
from seasons.common.errors import Invalid, Unavailable

PAGE = 1000
TIMEOUT_SECONDS = 10
BAD_URL = (
    "REDIS_URL: write it as redis://:PASSWORD@HOST:PORT/DB, with any of @ : / ? # in the password percent-encoded."
)
UNTRUSTED = (
    "the server's certificate is not trusted, has expired, or is for another host name. "
    "For a private authority, add ?ssl_ca_certs=/path/to/ca.pem to the URL."
)


def import_sorted_set(
    season_id: str, url: str, key: str, options: Options, *, scale: int = 1, actor: str, progress: Progress
) -> ImportReport:
    check_scale(scale)
    values.text(key, "KEY", 1000)
    # Under `best`, a changed score is safe to import as a new result. Under `sum` it would count the player twice, and
    # under `latest` a return to an earlier score would look like a retry. So under those two, a member always has the
    # same event id, and a changed score is refused.
    follows_changes = Boards(importer.current_target(season_id)).get(options.board or MAIN).policy == "best"
    moment = importer.default_time(options)
    finished_at = values.rfc3339(moment) if moment else None

    def rows() -> Iterator[Row | Fault]:
        for member, score in _members(url, key, progress):
            try:
                player_id, whole = _player_id(member), _scaled(score, scale)
            except Invalid as problem:
                yield staging.fault(0, member.decode(errors="backslashreplace"), problem.detail)
            else:
                content = staging.digest(key, whole, finished_at) if follows_changes else staging.digest(key)
                yield Row(0, {"event_id": f"zset-{content}", "player_id": player_id, "score": whole})

    source = f"sorted set {key}"
    return importer.import_rows(season_id, rows(), options, source=source, actor=actor, progress=progress)


def _player_id(member: bytes) -> str:
    try:
        return member.decode()
    except UnicodeDecodeError:
        raise Invalid("the member is not UTF-8 text; rename it or remove it from the set") from None


def _scaled(score: float, scale: int) -> int:
    if not isfinite(score):
        raise Invalid(f"score {score} is not a number that can be ranked; change it or remove the member")
    # The shortest decimal that gives this double is what was stored: 0.07 * 100 is 7, though not in floating point.
    scaled = Fraction(repr(score)) * scale
    if scaled.denominator != 1:
        raise Invalid(
            f"score {score!r} is not a whole number{f' with --scale {scale}' if scale > 1 else ''}, and nothing is "
            "rounded; give a --scale that makes every score whole, such as 100 for two decimals"
        )
    return int(scaled)


def _members(url: str, key: str, progress: Progress) -> Iterator[tuple[bytes, float]]:
    """ZSCAN, because pages by rank skip a member when another one moves past it."""
    with _connected(url) as client:
        kind = cast(bytes, client.type(key)).decode()
        if kind == "none":
            raise Invalid(f"there is no key {shown(key)}. Check its name and the URL's database number.", field="KEY")
        if kind != "zset":
            raise Invalid(f"{shown(key)} is a {kind}, not a sorted set.", field="KEY")
        total = client.zcard(key)
        for done, (member, score) in enumerate(client.zscan_iter(key, count=PAGE)):
            if done % PAGE == 0:
                progress("reading", done, total)
            yield member, score
        progress("reading", total, total)


@contextmanager
def _connected(url: str) -> Iterator[redis.Redis]:
    """The client's own messages are withheld: from a mistyped URL they quote the password as the host or the port."""
    try:
        client = redis.Redis.from_url(url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS)
        # RESP2, which servers of every age speak; and bytes, whatever the URL's query says.
        client.connection_pool.connection_kwargs.update(protocol=2, decode_responses=False)
        client.connection_pool.make_connection()
    except (ValueError, TypeError, exceptions.RedisError):
        raise Invalid(BAD_URL) from None
    try:
        with client:
            yield client
    except exceptions.AuthenticationError:
        raise Invalid(f"Redis refused the user or the password. {BAD_URL}") from None
    except exceptions.NoPermissionError:
        raise Invalid("this user needs TYPE, ZCARD and ZSCAN on the key.", field="REDIS_URL") from None
    except exceptions.AskError as error:
        raise Invalid(
            f"this cluster keeps the key on {error.host}:{error.port}; name that node.", field="REDIS_URL"
        ) from None
    except exceptions.ResponseError:
        raise Invalid("Redis refused to read the key. Check the URL's database number.", field="REDIS_URL") from None
    except (exceptions.RedisError, OSError, UnicodeError) as error:
        if isinstance(error.__context__, ssl.SSLCertVerificationError):
            raise Invalid(UNTRUSTED, field="REDIS_URL") from None
        raise Unavailable(
            "source_unavailable", f"The Redis to import from did not answer; nothing was written. {BAD_URL}"
        ) from None
