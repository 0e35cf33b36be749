"""Players' tokens: short-lived JWTs with which a game client reads some seasons. Nothing about them is stored."""

import time
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Annotated, NamedTuple

import jwt
import msgspec
from django.utils.crypto import salted_hmac

from config.access.keys import Grant
from seasons import catalog, reach
from seasons.common import values
from seasons.common.errors import NotFound, Problem
from seasons.common.process_cache import ProcessCache
from seasons.reach import Reach

ALGORITHM = "HS256"
DEFAULT_SECONDS = 3600
MAX_SECONDS = 86_400
MAX_LENGTH = 8000
REMEMBERED_BYTES = 32 * 2**20
OVERHEAD_BYTES = 700


class Claims(msgspec.Struct):
    sub: str
    seasons: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    key: str  # the `uid` of the key that made it
    exp: int


class TokenGrant(NamedTuple):
    """All that a viewset learns of a token. It does not name the player, so equal ones can share calls and replies."""

    key_uid: str
    reach: Reach
    asks_about_itself: bool  # The path names the token's own player.
    scopes: frozenset[str] = frozenset({"read"})
    is_token: bool = True


class Token(NamedTuple):
    player_id: str
    expires: int
    grant: TokenGrant
    own_grant: TokenGrant
    size: int

    def grant_at(self, path: str) -> TokenGrant:
        """A player's routes are under /v1/seasons/{season_id}/players/{player_id}/."""
        is_own = path.split("/", 6)[4:6] == ["players", self.player_id]
        return self.own_grant if is_own else self.grant


# Checking a signature costs as much as answering a rank, so a process does it once for each token.
_verified: ProcessCache[str, Token] = ProcessCache(REMEMBERED_BYTES, size=lambda token: token.size)


def _secret() -> bytes:
    return salted_hmac("rankbook.player-tokens", "", algorithm="sha256").digest()


def issue(key: Grant, player_id: str, seasons: Collection[str], *, seconds: int, now: datetime) -> tuple[str, datetime]:
    """The token and its end, which is never after the key's."""
    for name in seasons:
        key.reach.require(name, "seasons")
        try:
            catalog.find(name)
        except NotFound as missing:
            raise NotFound(missing.code, missing.message, field="seasons") from None
    expires = int(min((now + timedelta(seconds=seconds)).timestamp(), key.expires or float("inf")))
    claims = Claims(values.player_id(player_id), tuple(reach.clean(seasons, "seasons")), key.uid, expires)
    return jwt.encode(msgspec.to_builtins(claims), _secret(), ALGORITHM), datetime.fromtimestamp(expires, UTC)


def is_token(authorization: str) -> bool:
    """A key has no dot."""
    return "." in authorization


def read(authorization: str) -> Token:
    """Check the signature and the time, without any store. The caller has to check that its key is still valid."""
    token = _verified.get(authorization) or _verified.put(authorization, _verify(authorization))
    if token.expires <= time.time():
        raise Problem("token_expired", "the token has expired. Get a new one.", field="Authorization", status=401)
    return token


def _verify(authorization: str) -> Token:
    scheme, _, text = authorization.partition(" ")
    if scheme.lower() != "bearer" or len(text) > MAX_LENGTH:
        raise invalid()
    try:
        # `read` checks the time, on every use.
        payload = jwt.decode(text.strip(), _secret(), [ALGORITHM], options={"verify_exp": False})
        claims = msgspec.convert(payload, Claims)
    except (jwt.InvalidTokenError, msgspec.ValidationError):
        raise invalid() from None
    grants = (TokenGrant(claims.key, Reach(claims.seasons), own) for own in (False, True))
    return Token(claims.sub, claims.exp, next(grants), next(grants), 2 * len(text) + OVERHEAD_BYTES)


def invalid() -> Problem:
    detail = "send `Bearer TOKEN`, with a token whose key is neither revoked nor expired."
    return Problem("invalid_token", detail, field="Authorization", status=401)
