from collections import Counter
from typing import Annotated, Any, Literal

from django.http import HttpResponse
from django.utils import timezone
from msgspec import UNSET, Meta, Struct, UnsetType, to_builtins
from rest_framework.request import Request
from rest_framework.response import Response

from scores.ledger import submission
from scores.ledger.decisions import Outcome
from scores.rules import Reply
from scores.validation import ResultBody
from seasons.api import bodies
from seasons.api.base import OUTCOMES, REJECTIONS, Api
from seasons.api.batching import Item
from seasons.api.schema import describe, operation
from seasons.common import values
from seasons.common.errors import Problem
from seasons.reach import OutOfReach, Reach

SENT = {"event_id": "match-8841", "player_id": "mia", "score": 1200, "region": "DE"}
ANSWERED = {
    "outcome": "accepted",
    "duplicate": False,
    "changed": True,
    "season_id": "s1",
    "player_id": "mia",
    "score": 1200,
    "score_version": 1,
    "visible_from_version": 42,
    "region": "DE",
    "board_id": "main",
}


class ResultBatch(values.Body):
    results: Annotated[list[ResultBody], Meta(max_length=values.MAX_BATCH)]
    atomic: Annotated[bool, Meta(description="Record all of them in one version, or none.")] = False


class _RawResults(values.Body):
    """A batch whose items are checked one by one, so that a bad one stops no other."""

    results: Annotated[list[Any], Meta(max_length=values.MAX_BATCH)]
    atomic: bool = False


class Rejection(Struct):
    outcome: Literal["rejected"]
    code: str
    detail: str
    score: int | UnsetType | None = UNSET
    score_version: int | UnsetType = UNSET
    correction_id: str | UnsetType | None = UNSET


# msgspec cannot describe a union of two plain structs.
BATCH_REPLY = {
    "title": "BatchReply",
    "type": "object",
    "required": ["results"],
    "properties": {"results": {"type": "array", "items": {"oneOf": [describe(Rejection), describe(Reply)]}}},
}


class Results(Api):
    tag = "results"
    scope = "write"
    batched = {"apply": Item.BODY}
    body_limits = {"apply": bodies.LARGE, "batch_apply": bodies.BATCH_BY_ITEM}

    def _submit(self, items: list[Any], **options: bool) -> list[Outcome]:
        name, reach = self.kwargs["season_id"], self.reach
        outcomes = submission.submit_raw(name, items, now=timezone.now(), reach=reach, **options)
        return [_within(reach, outcome) for outcome in outcomes] if reach.is_limited else outcomes

    @operation("apply_score", "Record a result", {200: Reply}, body=ResultBody, sent=SENT, answered=ANSWERED)
    def apply(self, request: Request, season_id: str) -> HttpResponse:
        """Answers after the commit. Sent again, a result gives its first reply with `duplicate` set."""

        def submit(items: list[Any]) -> list[Outcome]:
            outcomes = self._submit(items, shared=len(items) > 1)
            request.META[OUTCOMES] = Counter(item.outcome for item in outcomes if isinstance(item, Reply))
            return outcomes

        return self.answer_each(submit)

    @operation(
        "apply_scores",
        "Record up to 1,000 results",
        {200: BATCH_REPLY},
        body=ResultBatch,
        sent={"results": [SENT]},
        answered={"results": [ANSWERED]},
    )
    def batch_apply(self, request: Request, season_id: str) -> Response:
        """As if they were sent one by one. A bad result is rejected in its place and stops no other.

        With `atomic`, one that is rejected or late stops them all: the reply is 409 `batch_rejected`, with `results`.
        """
        body = self.body(_RawResults)
        outcomes = self._submit(body.results, atomic=body.atomic)
        request.META[OUTCOMES] = Counter(item.outcome for item in outcomes if isinstance(item, Reply))
        request.META[REJECTIONS] = Counter(item.code for item in outcomes if isinstance(item, Problem))
        results = [item if isinstance(item, Reply) else _rejection(item) for item in outcomes]
        if body.atomic and request.META[REJECTIONS]:
            detail = "A result of this atomic batch was rejected, so none counts. `results` says which, and why."
            raise Problem("batch_rejected", detail, results=to_builtins(results))
        return Response({"results": results})


def _within(reach: Reach, outcome: Outcome) -> Outcome:
    """The repeat of a result that another caller had forwarded would show a standing in the next season."""
    if isinstance(outcome, Reply) and outcome.outcome == "forwarded" and not reach.covers(outcome.season_id):
        return OutOfReach("was already forwarded to a season that this key does not reach.", field="event_id")
    return outcome


def _rejection(problem: Problem) -> Rejection:
    return Rejection("rejected", problem.detached().code, problem.detail, **problem.extra)
