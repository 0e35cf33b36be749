"""Validation of results and profiles, the same for HTTP, files and Kafka. No Django."""

import json
from datetime import datetime, timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from msgspec import UNSET, Meta, Struct, UnsetType

from scores.rules import Result
from seasons.boards import MAIN, MAX_TIEBREAKERS
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.common.values import Id

CLOCK_SKEW = timedelta(minutes=5)
MAX_METADATA_BYTES = 2048
MAX_METADATA_DEPTH = values.MAX_DEPTH
MAX_NAME = 128
MAX_URL = 2048

Tiebreakers = Annotated[
    dict[str, values.Score], Meta(max_length=MAX_TIEBREAKERS, description="All that the board has, by name.")
]


class ResultBody(values.Body):
    """One player's result: `score`, or `best_score` with `score_version`."""

    event_id: Annotated[Id, Meta(description="Unique per season, board and player; a retry sends it again.")]
    player_id: Id
    score: values.Score | None = None
    best_score: values.Score | None = None
    score_version: Annotated[int, Meta(ge=1, le=values.MAX_INTEGER)] | None = None
    after_correction_id: Id | None = None
    match_id: Id | None = None
    finished_at: values.Time | None = None
    region: Id | None = None
    metadata: dict[str, Any] | None = None
    board_id: Annotated[Id | None, Meta(description="Default main.")] = None
    tiebreakers: Tiebreakers | None = None


class ProfileFields(values.Body):
    """A field that is left out stays as it is; null clears it."""

    display_name: str | UnsetType | None = UNSET
    avatar_url: str | UnsetType | None = UNSET
    region: Id | UnsetType | None = UNSET


class ProfileBody(ProfileFields, kw_only=True):
    player_id: Id


class ProfileChange(Struct, frozen=True):
    player_id: str
    fields: dict[str, str | None]


def result(data: object, *, now: datetime) -> Result:
    body = values.convert(data, ResultBody)
    score = body.best_score if body.score is None else body.score
    if score is None or (body.score is not None and body.best_score is not None):
        raise Invalid("send either score, or best_score with score_version.", field="score")
    if (body.best_score is None) != (body.score_version is None):
        raise Invalid("is sent with best_score, and only with it.", field="score_version")
    return Result(
        event_id=values.identifier(body.event_id, "event_id"),
        player_id=values.player_id(body.player_id),
        score=score,
        finished_at=past(body.finished_at, "finished_at", now) if body.finished_at else now,
        time_sent=body.finished_at is not None,
        sent_version=body.score_version,
        after_correction_id=values.optional_identifier(body.after_correction_id, "after_correction_id"),
        match_id=values.optional_identifier(body.match_id, "match_id"),
        region=values.optional_identifier(body.region, "region"),
        metadata=None if body.metadata is None else _metadata(body.metadata),
        board_id=values.optional_identifier(body.board_id, "board_id") or MAIN,
        tiebreakers=tiebreakers(body.tiebreakers),
    )


def tiebreakers(given: dict[str, int] | None) -> dict[str, int] | None:
    """Only their form is checked here. `rules.columns` compares them with the board's."""
    return {values.identifier(name, "tiebreakers"): value for name, value in given.items()} if given else None


def past(moment: datetime, field: str, now: datetime) -> datetime:
    if moment > now + CLOCK_SKEW:
        raise Invalid("is more than 5 minutes in the future. Check the sender's clock.", field=field)
    return values.instant(moment, field)


def _metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    _check_storable(metadata, MAX_METADATA_DEPTH, MAX_METADATA_BYTES)
    try:
        size = len(json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except ValueError:
        raise Invalid("holds a number that is not finite.", field="metadata") from None
    if size > MAX_METADATA_BYTES:
        raise Invalid(f"is {size:,} bytes of JSON; the limit is {MAX_METADATA_BYTES:,}.", field="metadata")
    return metadata


def _check_storable(value: object, depth: int, room: int) -> int:
    """Gives the room that is left. Every key and value takes a byte at least, so the walk ends soon."""
    if isinstance(value, str):
        values.text(value, "metadata", MAX_METADATA_BYTES)
    elif isinstance(value, dict | list):
        room -= len(value)
        if depth == 0 or room < 0:
            raise Invalid(f"at most {MAX_METADATA_BYTES:,} bytes, nested {MAX_METADATA_DEPTH} deep.", field="metadata")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            room = _check_storable(item, depth - 1, room)
    return room


def profile(data: object) -> ProfileChange:
    body = values.convert(data, ProfileBody)
    return profile_change(body.player_id, body)


def profile_change(player_id: Id, body: ProfileFields) -> ProfileChange:
    fields: dict[str, str | None] = {}
    if body.display_name is not UNSET:
        fields["display_name"] = values.text(body.display_name or "", "display_name", MAX_NAME) or None
    if body.avatar_url is not UNSET:
        fields["avatar_url"] = _avatar(body.avatar_url) if body.avatar_url else None
    if body.region is not UNSET:
        fields["region"] = values.optional_identifier(body.region, "region")
    return ProfileChange(values.player_id(player_id), fields)


def _avatar(url: str) -> str:
    values.text(url, "avatar_url", MAX_URL)
    try:
        host = urlsplit(url).hostname
    except ValueError:
        host = None
    if not (host and url.lower().startswith(("http://", "https://")) and url.isprintable() and " " not in url):
        raise Invalid("must be an http or https address, without spaces.", field="avatar_url")
    return url
