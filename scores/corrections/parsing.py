"""Validates a correction as it was sent, and turns it into a `CorrectionRequest`."""

import uuid
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from scores import validation
from seasons.boards import MAIN, standing_key
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.common.values import Id

MAX_REASON = 2000
MAX_EVIDENCE = 10_000
MAX_NAME = 200

# Each kind's own fields: those that it needs, and those that it may have.
FIELDS = {
    "revoke": ({"event_ids"}, {"board_id"}),
    "set_score": ({"score"}, {"achieved_at", "board_id", "tiebreakers"}),
    "ban": (set(), {"whole_series"}),
    "unban": (set(), {"whole_series"}),
    "set_region": ({"region"}, set[str]()),
    "set_division": ({"division"}, set[str]()),
}


class Justification(values.Body):
    """Why, and on whose word. Once the final's version is fixed, `approved_by` must name somebody else."""

    correction_id: Annotated[Id | None, Meta(description="Unique in the season; a retry sends it again.")] = None
    reason: str = ""
    evidence: str | None = None
    requested_by: Annotated[str | None, Meta(description="The key's name, if left out.")] = None
    approved_by: str | None = None


class CorrectionBody(Justification, kw_only=True):
    kind: Literal["revoke", "set_score", "ban", "unban", "set_region", "set_division"]
    player_id: Id
    reason: str
    event_ids: Annotated[list[Id], Meta(min_length=1, max_length=values.MAX_BATCH)] | None = None
    score: values.Score | None = None
    achieved_at: values.Time | None = None
    region: Id | None = None
    whole_series: bool = False
    board_id: Annotated[Id | None, Meta(description="For revoke and set_score. Default main.")] = None
    tiebreakers: validation.Tiebreakers | None = None
    division: Annotated[str | None, Meta(description="For set_division: where the player is next seated.")] = None


class CorrectionRequest(msgspec.Struct, frozen=True):
    correction_id: str
    kind: str
    player_id: str
    params: dict[str, Any]  # JSON
    reason: str
    evidence: str
    requested_by: str
    approved_by: str

    @property
    def board_id(self) -> str:
        board_id: str = self.params.get("board_id", MAIN)
        return board_id

    @property
    def key(self) -> str:
        return standing_key(self.board_id, self.player_id)


def correction(data: object, *, actor: str, now: datetime) -> CorrectionRequest:
    body = values.convert(data, CorrectionBody)
    given = {
        "event_ids": body.event_ids and sorted({values.identifier(item, "event_ids") for item in body.event_ids}),
        "score": body.score,
        "achieved_at": body.achieved_at and values.rfc3339(validation.past(body.achieved_at, "achieved_at", now)),
        "region": values.optional_identifier(body.region, "region"),
        "whole_series": body.whole_series or None,
        "board_id": None if body.board_id == MAIN else values.optional_identifier(body.board_id, "board_id"),
        "division": values.optional_identifier(body.division, "division"),
        "tiebreakers": validation.tiebreakers(body.tiebreakers),
    }
    params = {field: value for field, value in given.items() if value is not None}
    needed, optional = FIELDS[body.kind]
    if missing := needed - set(params):
        raise Invalid(f"is required for {body.kind}.", field=min(missing))
    if stray := set(params) - needed - optional:
        raise Invalid(f"does not go with {body.kind}.", field=min(stray))
    return build(body.kind, values.player_id(body.player_id), params, body, actor=actor)


def build(
    kind: str, player_id: str, params: dict[str, Any], justification: Justification, *, actor: str
) -> CorrectionRequest:
    return CorrectionRequest(
        values.optional_identifier(justification.correction_id, "correction_id") or uuid.uuid4().hex,
        kind,
        player_id,
        params,
        values.required_text(justification.reason, "reason", MAX_REASON),
        values.text(justification.evidence or "", "evidence", MAX_EVIDENCE),
        values.text(justification.requested_by or "", "requested_by", MAX_NAME).strip() or actor,
        values.text(justification.approved_by or "", "approved_by", MAX_NAME).strip(),
    )
