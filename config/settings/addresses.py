"""Turns the stores' URLs into what their clients need."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ
from django.core.exceptions import ImproperlyConfigured
from psycopg import IsolationLevel

DATABASE_OPTIONS = {
    "connect_timeout": 2,
    # The timeout covers a query that the host never acknowledged, and the probes one that it took before it vanished.
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    # Under a stricter default a writer would read the epoch from before its lock was granted.
    "isolation_level": IsolationLevel.READ_COMMITTED,
}
_NEXT_REDIS_URL = re.compile(r"\s*,\s*(?=rediss?://)")


def database_settings(url: str) -> dict[str, Any]:
    """An entry of Django's DATABASES. The URL's own options win."""
    given = environ.Env.db_url_config(url)
    options = {**DATABASE_OPTIONS, **given.get("OPTIONS", {})}
    # A lone server is used even while it is read-only, as finals can still be read from it.
    if "," in f"{given.get('HOST')}{options.get('host')}{options.get('hostaddr')}":
        options.setdefault("target_session_attrs", "read-write")
    return {**given, "OPTIONS": options}


def with_tls_checks(urls: str) -> str:
    """One Redis URL, or a cluster's list, with the TLS options written so that redis-py and Celery read them alike.

    Given no option, Celery accepts any certificate. Each also has spellings that the other refuses or misreads.
    """
    return ",".join(map(_with_tls_checks, _NEXT_REDIS_URL.split(urls)))


def _with_tls_checks(url: str) -> str:
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    demand = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if demand not in ("required", "optional", "none"):
        raise ImproperlyConfigured("ssl_cert_reqs in a Redis URL must be required or none.")
    any_name = demand == "none" or options.get("ssl_check_hostname", "").lower() in ("0", "f", "false", "n", "no")
    options.update(ssl_cert_reqs=demand, ssl_check_hostname="false" if any_name else "true")
    return f"{address}?{urlencode(options)}"
