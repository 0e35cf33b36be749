"""Validates the ids, text, scores and times that every layer accepts. It does not import Django."""

import re
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from seasons.common.errors import Invalid

MAX_INTEGER = 2**53 - 1
MAX_ID_BYTES = 128
MAX_BATCH = 1000
MAX_DEPTH = 32
EARLIEST = datetime(1000, 1, 1, tzinfo=UTC)
LATEST = datetime(3000, 1, 1, tzinfo=UTC)
SLUG = re.compile(r"[A-Za-z0-9_-]{1,64}")

Score = Annotated[int, Meta(ge=-MAX_INTEGER, le=MAX_INTEGER)]
Version = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]
Time = Annotated[datetime, Meta(tz=True)]
Id = str | int

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LOCATED = re.compile(r"(?s)(.*) - at `\$\.?(.*)`")

T = TypeVar("T")


class Body(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """What a caller sends. A misspelt field is refused rather than dropped."""


def convert(data: object, shape: type[T], *, from_text: bool = False) -> T:
    """Check decoded JSON (or, with `from_text`, a query's strings) against a shape."""
    if isinstance(data, Invalid):  # It stands for an item of a batch that was too large to decode.
        raise Invalid(data.message, field=data.field)
    try:
        return msgspec.convert(data, shape, strict=not from_text)
    except msgspec.ValidationError as error:
        # msgspec gives the place of an error only in its message.
        message, field = located.groups() if (located := _LOCATED.fullmatch(str(error))) else (str(error), "")
        raise Invalid(f"{message}.", field=field) from None
    except UnicodeError:
        raise Invalid("A field holds a lone surrogate: send valid UTF-8.") from None


def identifier(value: Id, field: str) -> str:
    value = str(value)
    if not value.isprintable() and _CONTROL.search(value):  # The first test is quicker, but stricter.
        raise Invalid("remove the control character or lone surrogate.", field=field)
    if not 0 < len(value.encode()) <= MAX_ID_BYTES:
        raise Invalid(f"must be 1 to {MAX_ID_BYTES} bytes of UTF-8.", field=field)
    if value != value.strip():
        raise Invalid("remove the space at its start or end.", field=field)
    return value


def optional_identifier(value: Id | None, field: str) -> str | None:
    return None if value is None else identifier(value, field)


def player_id(value: Id, field: str = "player_id") -> str:
    value = identifier(value, field)
    if "/" in value or value in (".", ".."):
        raise Invalid("cannot contain '/' or be '.' or '..', as it is part of a URL.", field=field)
    return value


def player_ids(given: list[Id]) -> list[str]:
    return [player_id(value, "player_ids") for value in given]


def text(value: str, field: str, limit: int) -> str:
    """Free text: anything that PostgreSQL can store."""
    if len(value) > limit:
        raise Invalid(f"at most {limit:,} characters.", field=field)
    if _UNSTORABLE.search(value):
        raise Invalid("remove the NUL character or lone surrogate.", field=field)
    return value


def required_text(value: str, field: str, limit: int) -> str:
    if not value.strip():
        raise Invalid("is required.", field=field)
    return text(value, field, limit)


def instant(value: datetime, field: str) -> datetime:
    """Use what this gives, as PostgreSQL refuses an offset of 16 hours or more."""
    if not EARLIEST <= value < LATEST:
        raise Invalid(f"must lie between the years {EARLIEST.year} and {LATEST.year}.", field=field)
    return value.astimezone(UTC)


def rfc3339(value: datetime) -> str:
    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
