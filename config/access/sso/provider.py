"""Talks to the OpenID Connect provider through Authlib, within a time limit.

Nothing is cached, so new signing keys work at once, and no browser is sent to a provider that is down.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any, TypeVar

import requests
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import QueryDict

from config.access.sso.claims import Claims, find
from seasons.common.errors import Problem

log = logging.getLogger(__name__)

T = TypeVar("T")
Attempt = dict[str, Any]  # The state, nonce and PKCE verifier, as Authlib keeps them between its two steps.

# After a timeout the provider is left alone for this long, or a queue of visitors would each wait their turn for it.
PAUSE_SECONDS = 10
_paused_until: dict[str, float] = {}
# A socket's timeout covers neither a name lookup nor a reply that trickles in, so the calls run in other threads.
_threads = ThreadPoolExecutor(4, "sso")


def begin(callback_url: str) -> tuple[str, Attempt]:
    """Give the provider's address for the browser, and what `finish` will need."""
    visit = SimpleNamespace(session={})
    return _ask(lambda client: client.authorize_redirect(visit, callback_url).url), visit.session


def finish(query: QueryDict, attempt: Attempt) -> Claims:
    """Exchange the code that the browser brought back for the person's verified claims."""
    if not _client().framework.get_state_data(attempt, query.get("state")):
        raise Problem("expired", "This sign-on has expired, or began in another browser. Start again.", status=400)
    if "error" in query or not query.get("code"):
        log.warning("The provider refused a sign-on: %.200r", (query.get("error"), query.get("error_description")))
        raise Problem("refused", "The provider did not sign you on.", status=403)
    return _ask(lambda client: _claims(client, SimpleNamespace(method="GET", GET=query, session=attempt)))


def _claims(client: Any, visit: SimpleNamespace) -> Claims:
    token = client.authorize_access_token(visit)
    if "id_token" not in token:
        raise ValueError("it sent no ID token")
    claims = dict(token["userinfo"])
    subject = claims["sub"]
    if not (isinstance(subject, str) and subject.isprintable() and 0 < len(subject) <= 255):
        raise ValueError("the ID token has no usable subject")
    wanted = (settings.RANKBOOK_OIDC_ROLE_CLAIM, settings.RANKBOOK_OIDC_NAME_CLAIM)
    if any(find(claims, name) is None for name in wanted) and client.server_metadata.get("userinfo_endpoint"):
        return {**client.userinfo(token=token), **claims}
    return claims


def _client() -> Any:
    return OAuth().register(
        "provider",
        client_id=settings.RANKBOOK_OIDC_CLIENT_ID,
        client_secret=settings.RANKBOOK_OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.RANKBOOK_OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.RANKBOOK_OIDC_SCOPES.split()])),
            "code_challenge_method": "S256",
            "default_timeout": settings.RANKBOOK_OIDC_TIMEOUT_SECONDS,
        },
    )


def _ask(question: Callable[[Any], T]) -> T:
    issuer = settings.RANKBOOK_OIDC_ISSUER
    silent = Problem("provider_down", "The provider does not answer. Try again in a minute.", status=503)
    if time.monotonic() < _paused_until.get(issuer, 0):
        raise silent
    call = _threads.submit(question, _client())
    try:
        return call.result(settings.RANKBOOK_OIDC_TIMEOUT_SECONDS)
    except (TimeoutError, requests.Timeout):
        call.cancel()
        _paused_until[issuer] = time.monotonic() + PAUSE_SECONDS
        log.warning("The sign-on provider did not answer in time.")
        raise silent from None
    except Exception as error:  # A reply of the wrong shape can raise anything inside the library.
        log.warning("Sign-on failed: %s: %.500s", type(error).__name__, error)
        if isinstance(error, requests.ConnectionError) and not isinstance(error, requests.exceptions.SSLError):
            raise silent from None
        detail = "Rankbook could not accept the provider's answer. If this happens again, the server's log says why."
        raise Problem("provider_error", detail, status=502) from None
