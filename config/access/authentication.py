from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from config.access import keys
from config.access.keys import Grant
from seasons.common.errors import Problem


def grant_for(authorization: str | None) -> Grant | None:
    """Returns None if there is no header. A key that is sent has to be valid, even where none is needed."""
    if not authorization:
        return None
    scheme, _, key = authorization.partition(" ")
    if grant := keys.check(key.strip()) if scheme.lower() == "bearer" else None:
        return grant
    raise Problem(
        "invalid_key", "send `Bearer KEY`, with a key that is not revoked.", field="Authorization", status=401
    )


def require(grant: Grant | None, scope: str) -> None:
    if grant is None:
        raise Problem(
            "key_required", f"send `Bearer KEY`, with a key of scope {scope}.", field="Authorization", status=401
        )
    if scope not in grant.scopes:
        raise Problem("scope_required", f"this key lacks the scope {scope}.", field="Authorization", status=403)


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Grant] | None:
        grant = grant_for(request.META.get("HTTP_AUTHORIZATION"))
        return (None, grant) if grant else None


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
        return {"type": "http", "scheme": "bearer"}
