"""Making, checking and revoking API keys."""

import hashlib
import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar

import msgspec
from django.db import transaction
from django.utils import timezone

from config.access.models import SCOPES, ApiKey
from seasons import audit, reach
from seasons.common import raw_sql, values
from seasons.common.errors import Invalid
from seasons.common.row_cache import KEPT_SECONDS, RowCache
from seasons.reach import EVERYTHING, Reach

PREFIX_LENGTH = 10
_BY_UID = "uid:"


@dataclass(frozen=True, slots=True)
class Grant:
    name: str
    prefix: str
    scopes: frozenset[str]
    reach: Reach = EVERYTHING
    expires: float | None = None
    uid: str = ""
    is_token: ClassVar[bool] = False

    def __str__(self) -> str:
        return self.name


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _grant(row: ApiKey) -> Grant:
    reached = EVERYTHING if row.seasons is None else Reach(tuple(row.seasons))
    expires = row.expires_at.timestamp() if row.expires_at else None
    return Grant(row.name, row.prefix, frozenset(row.scopes), reached, expires, str(row.uid))


def _names(row: ApiKey) -> tuple[str, str]:
    """A key is cached under its hash, for itself, and under its uid, for its tokens."""
    return row.digest, f"{_BY_UID}{row.uid}"


def _load(name: str) -> Grant | None:
    named = {"uid": name.removeprefix(_BY_UID)} if name.startswith(_BY_UID) else {"digest": name}
    row = ApiKey.objects.filter(**named, revoked_at=None).first()
    return _grant(row) if row else None


_grants = RowCache("key.3", _load, decode=partial(msgspec.convert, type=Grant))


def _valid(name: str) -> Grant | None:
    grant = _grants.get(name)
    return grant if grant and (grant.expires is None or time.time() < grant.expires) else None


def check(key: str) -> Grant | None:
    return _valid(_digest(key))


def is_valid(uid: str) -> bool:
    return _valid(f"{_BY_UID}{uid}") is not None


def _after_commit(refresh: Callable[[str], object], row: ApiKey) -> None:
    for name in _names(row):
        transaction.on_commit(lambda name=name: refresh(name), robust=True)  # type: ignore[misc]


@transaction.atomic
def create(
    name: str,
    scopes: Collection[str],
    *,
    actor: str,
    seasons: Collection[str] | None = None,
    expires: datetime | None = None,
) -> tuple[ApiKey, str]:
    """Returns the row and the key itself. Only the key's hash is stored, so it cannot be shown again.

    Without `seasons`, it reaches every season.
    """
    values.identifier(name, "name")
    if not scopes or set(scopes) - set(SCOPES):
        raise Invalid(f"give one or more of {', '.join(SCOPES)}.", field="scope")
    if expires and (expires := values.instant(expires, "expires")) <= timezone.now():
        raise Invalid("must be in the future.", field="expires")
    limits = {"seasons": None if seasons is None else reach.clean(seasons, "seasons"), "expires_at": expires}
    key = f"rb_{secrets.token_hex(24)}"
    row = ApiKey.objects.create(
        name=name,
        prefix=key[:PREFIX_LENGTH],
        digest=_digest(key),
        scopes=sorted(set(scopes)),
        created_by=actor,
        **limits,
    )
    given: dict[str, Any] = {field: value for field, value in limits.items() if value}
    audit.record("key.created", actor=actor, name=name, prefix=row.prefix, scopes=row.scopes, **given)
    _after_commit(_grants.reload, row)
    return row, key


@transaction.atomic
def create_unless_named(name: str, scopes: Collection[str], *, actor: str, **limits: Any) -> tuple[ApiKey, str]:
    """Refuses a name that is in use, so that a form sent twice makes no second key that nobody has seen."""
    raw_sql.results(f"LOCK TABLE {ApiKey._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    if ApiKey.objects.filter(name=name, revoked_at=None).exists():
        raise Invalid("a key in use has this name. Revoke it, or choose another.", field="name")
    return create(name, scopes, actor=actor, **limits)


@transaction.atomic
def revoke(row: ApiKey, *, actor: str, now: datetime) -> bool:
    """False if the key was already revoked."""
    if not ApiKey.objects.filter(pk=row.pk, revoked_at=None).update(revoked_at=now):
        return False
    audit.record("key.revoked", actor=actor, name=row.name, prefix=row.prefix)
    _after_commit(_grants.changed, row)
    return True


def made_by(actor: str) -> list[ApiKey]:
    """The keys in use that a login made. They do not depend on that login."""
    return list(ApiKey.objects.filter(created_by=actor, revoked_at=None).order_by("pk"))


def renew() -> None:
    """Keep every valid key in the shared cache, so that it works while PostgreSQL is down. Drop revoked ones."""
    in_use = ApiKey.objects.filter(revoked_at=None)
    _grants.renew(
        lambda: [name for row in in_use.all() for name in _names(row)],
        lambda names: {name: _grant(row) for row in in_use.filter(digest__in=names) for name in _names(row)},
    )
    # Redis may have missed a revocation, or have come back from a snapshot that is older than one.
    revoked = ApiKey.objects.filter(revoked_at__gt=timezone.now() - timedelta(seconds=KEPT_SECONDS))
    _grants.drop([name for row in revoked for name in _names(row)])
