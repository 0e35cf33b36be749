"""Reads a person's name and role from a provider's claims."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from config.access import roles
from seasons.common.errors import Problem

Claims = Mapping[str, Any]


def find(claims: Claims, name: str) -> Any:
    """A claim by its whole name, which may be a URL, or by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return find(claims[first], rest) if isinstance(claims.get(first), dict) else None


def role(claims: Claims) -> str | None:
    """The highest role that a value of the claim is mapped to."""
    found = find(claims, settings.RANKBOOK_OIDC_ROLE_CLAIM)
    values = found if isinstance(found, list) else [found]
    mapped = {role.capitalize() for value, role in settings.RANKBOOK_OIDC_ROLES.items() if value in values}
    return next((role for role in reversed(roles.ROLES) if role in mapped), None)


def login_name(claims: Claims) -> str:
    claim = settings.RANKBOOK_OIDC_NAME_CLAIM
    name = find(claims, claim)
    if not isinstance(name, str) or not name.strip():
        raise Problem("no_name", f"The provider did not send your {claim}, which would name your login.", status=403)
    if claim == "email" and claims.get("email_verified") in (False, "false"):
        raise Problem("no_name", "The provider has not verified your email address. Verify it first.", status=403)
    return re.sub(r"[^\w.@+-]", "_", name.strip())
