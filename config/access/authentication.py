from collections.abc import Hashable
from typing import Any
from wsgiref.types import WSGIEnvironment

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from config.access import keys, tokens
from config.access.keys import Grant
from config.access.tokens import TokenGrant
from seasons.common.errors import Problem
from seasons.reach import token_refused

# In the WSGI environment: the TokenGrant of a token that the gate has checked.
TOKEN_GRANT = "rankbook.token_grant"


def grant_for(authorization: str | None) -> Grant | None:
    """Returns None if there is no header. A key that is sent has to be valid, even where none is needed.

    This is for the places that take no player's token.
    """
    if not authorization:
        return None
    if tokens.is_token(authorization):
        tokens.read(authorization)
        raise token_refused()
    scheme, _, key = authorization.partition(" ")
    if grant := keys.check(key.strip()) if scheme.lower() == "bearer" else None:
        return grant
    detail = "send `Bearer KEY`, with a key that is neither revoked nor expired."
    raise Problem("invalid_key", detail, field="Authorization", status=401)


def credential_of(environ: WSGIEnvironment) -> Hashable:
    """Requests for which this is equal may share a call or a reply. Many players' tokens give the same."""
    credential: Hashable = environ.get(TOKEN_GRANT) or environ.get("HTTP_AUTHORIZATION")
    return credential


def require(grant: Grant | TokenGrant | None, scope: str) -> None:
    if grant is None:
        raise Problem(
            "key_required", f"send `Bearer KEY`, with a key of scope {scope}.", field="Authorization", status=401
        )
    if scope not in grant.scopes:
        raise Problem("scope_required", f"this key lacks the scope {scope}.", field="Authorization", status=403)


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Grant | TokenGrant] | None:
        authorization = request.META.get("HTTP_AUTHORIZATION")
        if not (authorization and tokens.is_token(authorization)):
            grant = grant_for(authorization)
            return (None, grant) if grant else None
        # A token's time is checked only on arrival. In a batch, one that has just run out must not fail the others.
        given = request.META.get(TOKEN_GRANT) or tokens.read(authorization).grant_at(request.path)
        if not keys.is_valid(given.key_uid):
            raise tokens.invalid()
        return None, given


class HasScope(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        view.open_to_all = view.is_public()
        if not view.open_to_all:
            grant: Any = request.auth
            require(grant, view.required_scope(request.method))
        return True


class BearerKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerKey
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An API key or, under /v1, a player's token."}
