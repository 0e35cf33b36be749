"""What every request passes first: it gets an id and its true address, and is counted against its caller's rate.

A replayed reply does little else, so nothing here waits for a store, except that a key is checked once a second.
"""

import itertools
import logging
import re
import secrets
import threading
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import InterfaceError, OperationalError

from config.access import tokens
from config.access.authentication import TOKEN_GRANT
from config.access.tokens import Token
from config.http import callers
from config.http.callers import Keyring
from config.http.errors import API_PREFIXES, TooMany, as_problem
from config.http.limits import refuse
from config.http.rates import Rates
from config.monitoring import traffic
from seasons.api.base import COUNT_IDS
from seasons.common.errors import Problem
from seasons.reach import token_refused

log = logging.getLogger(__name__)

PROBES = ("/healthz", "/readyz")
KEYED_PREFIXES = (*API_PREFIXES, "/metrics")
FLUSHES_PER_SECOND = 5
# In the WSGI environment of a request with a player's token: the Token, or the Problem with it.
TOKEN = "rankbook.token"

_is_sane_id = re.compile(r"[A-Za-z0-9._:=/+-]{1,128}").fullmatch


def _player_of(token: Token) -> str:
    """The key is part of the name, so that one game cannot use up the rate of another game's player."""
    return f"player:{token.grant.key_uid}:{token.player_id}"


class Gate:
    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.proxies: int = settings.RANKBOOK_TRUSTED_PROXIES
        self.key_rate: int = settings.RANKBOOK_RATE_PER_KEY
        self.player_rate: int = settings.RANKBOOK_RATE_PER_PLAYER
        self.address_rate: int = settings.RANKBOOK_RATE_PER_ADDRESS
        self.id_rate: int = settings.RANKBOOK_ID_RATE_PER_ADDRESS
        self.rates, self.keyring = Rates(), Keyring()
        self.requests = 0
        self.id_prefix = f"{secrets.token_hex(6)}-"
        threading.Thread(target=self._flush_counts, name="gate", daemon=True).start()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        self.identify(environ)

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            return start_response(status, [*headers, ("X-Request-ID", environ["HTTP_X_REQUEST_ID"])], exc_info)

        if problem := self.check(environ):
            return refuse(problem, environ, start)
        return self.application(environ, start)

    def identify(self, environ: WSGIEnvironment) -> None:
        number = self.requests = self.requests + 1
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if not (request_id and _is_sane_id(request_id)):
            environ["HTTP_X_REQUEST_ID"] = f"{self.id_prefix}{number}"
        if self.proxies and (forwarded := environ.get("HTTP_X_FORWARDED_FOR")):
            environ["REMOTE_ADDR"] = callers.forwarded_address(forwarded, self.proxies) or environ["REMOTE_ADDR"]
        if self.id_rate:
            environ[COUNT_IDS] = self._count_ids
        if tokens.is_token(environ.get("HTTP_AUTHORIZATION", "")) and environ["PATH_INFO"].startswith(KEYED_PREFIXES):
            try:
                environ[TOKEN] = tokens.read(environ["HTTP_AUTHORIZATION"])
            except Problem as problem:
                environ[TOKEN] = problem.detached()

    def can_check_at_once(self, environ: WSGIEnvironment) -> bool:
        """Whether `check` will answer without asking a store."""
        if token := environ.get(TOKEN):
            return isinstance(token, Problem) or token.grant.key_uid in self.keyring.token_keys
        authorization = environ.get("HTTP_AUTHORIZATION")
        if not authorization or authorization in self.keyring.checked:
            return True
        return not environ["PATH_INFO"].startswith(KEYED_PREFIXES)

    def is_familiar(self, environ: WSGIEnvironment) -> bool:
        """Whether the credential that `check` will look up is likely to be good."""
        return TOKEN in environ or environ["HTTP_AUTHORIZATION"] in self.keyring.familiar

    def _count_ids(self, environ: WSGIEnvironment, number: int) -> None:
        """The view calls this, as only it knows how many ids the body holds."""
        if token := environ.get(TOKEN):
            caller, who = _player_of(token), "A player"
        else:
            caller, who = callers.network_of(environ.get("REMOTE_ADDR", "")), "With no key, an address"
        if seconds := self.rates.wait(f"ids:{caller}", self.id_rate, number):
            raise TooMany(f"{who} may ask about {self.id_rate:,} ids a second.", seconds)

    def check(self, environ: WSGIEnvironment) -> Problem | None:
        if token := environ.get(TOKEN):
            return self._check_token(token, environ)
        path, authorization = environ["PATH_INFO"], environ.get("HTTP_AUTHORIZATION")
        if not (authorization and path.startswith(KEYED_PREFIXES)):
            return None if path in PROBES else self._count_address(environ, "no key")
        if (name := self.keyring.checked.get(authorization)) is None:
            # A wrong key costs a query. It has a rate of its own, so that anonymous readers cannot shut a key out.
            if authorization not in self.keyring.familiar and (flood := self._count_address(environ, "unknown keys")):
                return flood
            try:
                name = self.keyring.check(authorization)
            except (Problem, OperationalError, InterfaceError) as error:
                return as_problem(error)
        if self.key_rate and (seconds := self.rates.wait(name, self.key_rate)):
            return TooMany(f"This key may send {self.key_rate:,} requests a second. Use batches.", seconds)
        return None

    def _check_token(self, token: Token | Problem, environ: WSGIEnvironment) -> Problem | None:
        if isinstance(token, Problem):
            return self._count_address(environ, "unknown keys") or token
        if self.player_rate and (seconds := self.rates.wait(_player_of(token), self.player_rate)):
            return TooMany(f"A player may send {self.player_rate:,} requests a second.", seconds)
        try:
            if not self.keyring.honours_tokens_of(token.grant.key_uid):
                return tokens.invalid()
        except (OperationalError, InterfaceError) as error:
            return as_problem(error)
        if not environ["PATH_INFO"].startswith("/v1/"):  # Here, so that it takes no place in the writers' queues.
            return token_refused()
        environ[TOKEN_GRANT] = token.grant_at(environ["PATH_INFO"].encode("latin-1").decode(errors="surrogateescape"))
        return None

    def _count_address(self, environ: WSGIEnvironment, kind: str) -> Problem | None:
        if rate := self.address_rate:
            network = callers.network_of(environ.get("REMOTE_ADDR", ""))
            if seconds := self.rates.wait(f"{kind}:{network}", rate):
                return TooMany(f"With {kind}, an address may send {rate:,} requests a second.", seconds)
        return None

    def _flush_counts(self) -> None:
        reported = 0
        for turn in itertools.count(1):
            time.sleep(1 / FLUSHES_PER_SECOND)
            try:
                self.rates.settle()
                if turn % FLUSHES_PER_SECOND == 0:
                    self.rates.forget_the_quiet()
                    self.keyring.checked, self.keyring.token_keys = {}, {}
                before, reported = reported, self.requests
                traffic.flush(reported - before)
            except Exception as error:  # If this thread ended, callers would be refused for ever.
                log.warning("Could not count requests: %r", error)
