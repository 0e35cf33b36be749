"""Writes Kafka messages to the ledger. Nobody waits for a reply, so every refusal is stored."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from scores import validation
from scores.ledger import refusals, submission
from scores.ledger.decisions import Outcome
from scores.models import Refusal
from scores.rules import Result
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import Gone, Invalid, NotFound, Problem
from seasons.models import Season

MAX_BYTES = 65_536
MAX_DETAIL = 500


class KafkaMessage(NamedTuple):
    source: str  # the same on every delivery, and for no other message
    value: bytes | None
    sent_at: datetime | None

    def text(self) -> str:
        return _storable((self.value or b"")[:MAX_BYTES].decode(errors="backslashreplace"))


class RefusedMessage(NamedTuple):
    message: KafkaMessage
    problem: Problem
    fields: dict[str, object]  # as far as they could be read


def take(messages: Sequence[KafkaMessage], *, now: datetime) -> Counter[str]:
    """Returns after the commits, with a count of each outcome. Taking a message again changes nothing."""
    refused = []
    by_season = defaultdict(list)
    for message in messages:
        fields: dict[str, object] = {}
        try:
            fields = _fields(message.value)
            name, result = _season_id(fields), _result(message, fields, now)
            by_season[name].append((message, fields, result))
        except Problem as problem:
            refused.append(RefusedMessage(message, problem, fields))
    counts: Counter[str] = Counter()
    for name, own in by_season.items():
        outcomes = _submit(name, [result for _, _, result in own], now)
        for (message, fields, _), outcome in zip(own, outcomes, strict=True):
            if isinstance(outcome, Problem):
                refused.append(RefusedMessage(message, outcome, fields))
            else:
                counts["duplicate" if outcome.duplicate else outcome.outcome] += 1
    if refused:
        places = {message.source: place for place, message in enumerate(messages)}
        _record(sorted(refused, key=lambda item: places[item.message.source]))
        counts["refused"] = len(refused)
    return counts


def _fields(value: bytes | None) -> dict[str, object]:
    if value is None:
        raise Invalid("is a tombstone, with no value. To take a result back, send a correction.", field="message")
    if len(value) > MAX_BYTES:
        raise Problem("too_large", f"is {len(value):,} bytes; the limit is {MAX_BYTES:,}.", field="message")
    try:
        fields = json.loads(value.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"is not JSON in UTF-8: {error}.", field="message") from None
    if not isinstance(fields, dict):
        raise Invalid("must be one JSON object, a result with its season_id.", field="message")
    return fields


def _season_id(fields: dict[str, object]) -> str:
    name = fields.get("season_id")
    if not isinstance(name, str):
        raise Invalid("is required, as the id of a season or a series in quotes.", field="season_id")
    return name


def _result(message: KafkaMessage, fields: dict[str, object], now: datetime) -> Result:
    result = validation.result({name: value for name, value in fields.items() if name != "season_id"}, now=now)
    # Without a time of its own it counts from when it was sent, so that the consumer's lag decides no tie.
    finished_at = result.finished_at if result.time_sent else min(message.sent_at or now, now)
    return replace(result, finished_at=finished_at, source=message.source, message=message.text())


def _submit(name: str, results: list[Result], now: datetime) -> list[Outcome]:
    try:
        return submission.submit(name, results, now=now)
    except (NotFound, Gone) as problem:
        return [problem] * len(results)


def _record(refused: list[RefusedMessage]) -> None:
    names = {_id(fields, "season_id") for _, _, fields in refused}
    seasons = dict(Season.objects.filter(slug__in=names).values_list("slug", "pk"))
    refusals.record([_refusal(*item, seasons.get(_id(item.fields, "season_id"))) for item in refused])


def _refusal(message: KafkaMessage, problem: Problem, fields: dict[str, object], season_id: int | None) -> Refusal:
    if isinstance(problem, refusals.Unrecorded):
        return problem.refusal
    return Refusal(
        season_id=season_id,
        player_id=_id(fields, "player_id"),
        board_id=_id(fields, "board_id") or MAIN,
        event_id=_id(fields, "event_id"),
        code=problem.code,
        detail=_storable(problem.detail[:MAX_DETAIL]),
        source=message.source,
        message=message.text(),
        fingerprint=refusals.fingerprint(problem.code, message.text(), message.value is None),
    )


def _id(fields: dict[str, object], name: str) -> str:
    """The field's value if it is a valid id, or else an empty string."""
    try:
        return values.identifier(value, name) if isinstance(value := fields.get(name), str | int) else ""
    except Invalid:
        return ""


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\x00")
