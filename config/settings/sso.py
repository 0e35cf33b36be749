"""Single sign-on for the admin. It is off until an issuer is set."""

import json
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from config.settings.base import env

RANKBOOK_OIDC_ISSUER = env.str("RANKBOOK_OIDC_ISSUER", "")
RANKBOOK_OIDC_CLIENT_ID = env.str("RANKBOOK_OIDC_CLIENT_ID", "")
RANKBOOK_OIDC_CLIENT_SECRET = env.str("RANKBOOK_OIDC_CLIENT_SECRET", "")
RANKBOOK_OIDC_SCOPES = env.str("RANKBOOK_OIDC_SCOPES", "openid email profile")
RANKBOOK_OIDC_NAME_CLAIM = env.str("RANKBOOK_OIDC_NAME_CLAIM", "email")
RANKBOOK_OIDC_ROLE_CLAIM = env.str("RANKBOOK_OIDC_ROLE_CLAIM", "groups")
RANKBOOK_OIDC_SESSION_SECONDS = env.int("RANKBOOK_OIDC_SESSION_SECONDS", 8 * 3600)
RANKBOOK_OIDC_TIMEOUT_SECONDS = env.float("RANKBOOK_OIDC_TIMEOUT_SECONDS", 5.0)


def _roles() -> dict[str, str]:
    try:
        mapped = {value: role.lower() for value, role in json.loads(env.str("RANKBOOK_OIDC_ROLES", "")).items()}
    except (ValueError, AttributeError):
        mapped = {}
    if not mapped or not set(mapped.values()) <= {"support", "operator", "administrator"}:
        raise ImproperlyConfigured(
            "RANKBOOK_OIDC_ROLES must map the claim's values to support, operator or administrator, "
            'as in {"live-ops": "operator"}.'
        )
    return mapped


def _check_client() -> None:
    issuer = urlsplit(RANKBOOK_OIDC_ISSUER)
    local = issuer.scheme == "http" and issuer.hostname in ("localhost", "127.0.0.1", "::1")
    if not (local or (issuer.scheme == "https" and issuer.hostname)):
        raise ImproperlyConfigured("RANKBOOK_OIDC_ISSUER must be an https:// address, unless it is on this machine.")
    if not (RANKBOOK_OIDC_CLIENT_ID and RANKBOOK_OIDC_CLIENT_SECRET):
        raise ImproperlyConfigured("Single sign-on needs RANKBOOK_OIDC_CLIENT_ID and RANKBOOK_OIDC_CLIENT_SECRET.")


if RANKBOOK_OIDC_ISSUER:
    _check_client()
RANKBOOK_OIDC_ROLES = _roles() if RANKBOOK_OIDC_ISSUER else {}
