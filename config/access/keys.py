"""Making, checking and revoking API keys."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import msgspec
from django.db import transaction
from django.utils import timezone

from config.access.models import SCOPES, ApiKey
from seasons import audit
from seasons.common import raw_sql, values
from seasons.common.errors import Invalid
from seasons.common.row_cache import KEPT_SECONDS, RowCache

PREFIX_LENGTH = 10


@dataclass(frozen=True, slots=True)
class Grant:
    name: str
    prefix: str
    scopes: frozenset[str]

    def __str__(self) -> str:
        return self.name


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _grant(row: ApiKey) -> Grant:
    return Grant(row.name, row.prefix, frozenset(row.scopes))


def _load(digest: str) -> Grant | None:
    row = ApiKey.objects.filter(digest=digest, revoked_at=None).first()
    return _grant(row) if row else None


_grants = RowCache("key.2", _load, decode=partial(msgspec.convert, type=Grant))


def check(key: str) -> Grant | None:
    return _grants.get(_digest(key))


@transaction.atomic
def create(name: str, scopes: Collection[str], *, actor: str) -> tuple[ApiKey, str]:
    """Returns the row and the key itself. Only the key's hash is stored, so it cannot be shown again."""
    values.identifier(name, "name")
    if not scopes or set(scopes) - set(SCOPES):
        raise Invalid(f"give one or more of {', '.join(SCOPES)}.", field="scope")
    key = f"rb_{secrets.token_hex(24)}"
    row = ApiKey.objects.create(
        name=name, prefix=key[:PREFIX_LENGTH], digest=_digest(key), scopes=sorted(set(scopes)), created_by=actor
    )
    audit.record("key.created", actor=actor, name=name, prefix=row.prefix, scopes=row.scopes)
    transaction.on_commit(lambda: _grants.reload(row.digest), robust=True)
    return row, key


@transaction.atomic
def create_unless_named(name: str, scopes: Collection[str], *, actor: str) -> tuple[ApiKey, str]:
    """Refuses a name that is in use, so that a form sent twice makes no second key that nobody has seen."""
    raw_sql.results(f"LOCK TABLE {ApiKey._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    if ApiKey.objects.filter(name=name, revoked_at=None).exists():
        raise Invalid("a key in use has this name. Revoke it, or choose another.", field="name")
    return create(name, scopes, actor=actor)


@transaction.atomic
def revoke(row: ApiKey, *, actor: str, now: datetime) -> bool:
    """False if the key was already revoked."""
    if not ApiKey.objects.filter(pk=row.pk, revoked_at=None).update(revoked_at=now):
        return False
    audit.record("key.revoked", actor=actor, name=row.name, prefix=row.prefix)
    transaction.on_commit(lambda: _grants.changed(row.digest), robust=True)
    return True


def made_by(actor: str) -> list[ApiKey]:
    """The keys in use that a login made. They do not depend on that login."""
    return list(ApiKey.objects.filter(created_by=actor, revoked_at=None).order_by("pk"))


def renew() -> None:
    """Keep every valid key in the shared cache, so that it works while PostgreSQL is down. Drop revoked ones."""
    in_use = ApiKey.objects.filter(revoked_at=None)
    _grants.renew(
        lambda: list(in_use.values_list("digest", flat=True)),
        lambda digests: {row.digest: _grant(row) for row in in_use.filter(digest__in=digests)},
    )
    # Redis may have missed a revocation, or have come back from a snapshot that is older than one.
    revoked = ApiKey.objects.filter(revoked_at__gt=timezone.now() - timedelta(seconds=KEPT_SECONDS))
    _grants.drop(list(revoked.values_list("digest", flat=True)))
