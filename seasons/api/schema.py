"""Describes routes to drf-spectacular from the same msgspec shapes that check requests and make replies."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

import msgspec
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema
from msgspec import Meta, Struct

from seasons.api.examples import FIELDS

JSON = "application/json"
PROBLEM_JSON = "application/problem+json"
# When each is given, and an example's code and detail.
ERRORS = {
    400: ("The detail names the field.", "invalid", "limit: Expected `int` <= 1000."),
    401: (
        "No key or token, or one that is unknown, revoked or expired.",
        "key_required",
        "Authorization: send `Bearer KEY`.",
    ),
    403: (
        "`scope_required`, `out_of_reach` or `token_refused`.",
        "scope_required",
        "Authorization: this key lacks the scope write.",
    ),
    404: ("No such season, version or item.", "season_not_found", "season_id: there is no season 's9'."),
    409: ("Refused; see `code`.", "season_closed", "finished_at: the season has closed."),
    410: ("`version_expired` or `season_archived`.", "version_expired", "version: is no longer kept."),
    411: ("The body was sent in chunks.", "length_required", "Content-Length: is required."),
    413: ("The body is past the limit.", "too_large", "body: at most 8,388,608 bytes."),
    415: ("The body is not JSON.", "unsupported_media_type", "Content-Type: send application/json."),
    429: ("Too many requests; see Retry-After.", "rate_limited", "With no key, an address may send 1,000 a second."),
    503: ("A store is down, or the index is lost; see Retry-After.", "index_unavailable", "Try again shortly."),
}
PATH_PARAMETERS = {
    "season_id": ("string", "s1", "A season's id, or a series' for its current season."),
    "series_id": ("string", "weekly", ""),
    "player_id": ("string", "mia", "Percent-encoded as UTF-8."),
    "correction_id": ("string", "case-311", ""),
    "revision": ("integer", 1, "1 is the first final; each amendment adds one."),
    "held_id": ("integer", 1, "The `id` that the list of held results gives."),
}
# The operations that the reference's introduction leads a newcomer through.
FIRST_STEPS = {"create_season", "apply_score", "get_rank"}

F = TypeVar("F", bound=Callable[..., Any])

# Generated clients name their classes after the schema's components, so a released name stays.
RELEASED_NAMES = {"HistoryItem": "Happening", "Justification": "Grounds"}

_components: dict[str, Any] = {}


class ProblemDetails(Struct):
    """RFC 9457."""

    type: str
    title: str
    status: int
    code: Annotated[str, Meta(description="Stable: branch on this.")]
    detail: str
    current_version: int | msgspec.UnsetType = msgspec.UNSET
    score: int | msgspec.UnsetType | None = msgspec.UNSET
    score_version: int | msgspec.UnsetType = msgspec.UNSET
    correction_id: str | msgspec.UnsetType | None = msgspec.UNSET
    results: Annotated[list[dict[str, Any]] | msgspec.UnsetType, Meta(description="With batch_rejected.")] = (
        msgspec.UNSET
    )


def describe(shape: Any) -> dict[str, Any]:
    if isinstance(shape, dict):
        return shape
    (schema,), components = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
    text = msgspec.json.encode([schema, components]).decode()
    for name, released in RELEASED_NAMES.items():
        text = text.replace(f'{name}"', f'{released}"')
    schema, components = msgspec.json.decode(text, type=list[dict[str, Any]])
    _components.update(components)
    return dict(schema)


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for component in _components.values():
        for name, field in component.get("properties", {}).items():
            if name in FIELDS and (FIELDS[name] is not None or {"type": "null"} in field.get("anyOf", ())):
                field.setdefault("examples", [FIELDS[name]])
    result["components"].setdefault("schemas", {}).update(sorted(_components.items()))
    return result


def lead_with_first_steps(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Put each of the first steps at the head of its section, so that the examples work from the top down."""
    paths = result["paths"]
    first = {
        path: methods
        for path, methods in paths.items()
        if any(m["operationId"] in FIRST_STEPS for m in methods.values())
    }
    return result | {"paths": first | paths}


def _parameters(query: type[Struct]) -> list[OpenApiParameter]:
    fields = msgspec.json.schema_components([query])[1][query.__name__]["properties"]
    parameters = []
    for name, schema in fields.items():
        plain = {**schema.get("anyOf", [{}])[0], **{k: v for k, v in schema.items() if k != "anyOf" and v is not None}}
        if "enum" in plain:
            plain["type"] = "string"
        parameters.append(OpenApiParameter(name, plain, description=plain.pop("description", "")))
    return parameters


def _refusal(status: int) -> OpenApiResponse:
    when, code, detail = ERRORS[status]
    problem = ProblemDetails("about:blank", HTTPStatus(status).phrase, status, code, detail)
    example = OpenApiExample(code, msgspec.to_builtins(problem), media_type=PROBLEM_JSON, status_codes=[status])
    return OpenApiResponse(describe(ProblemDetails), when, [example])


def operation(
    name: str,
    summary: str,
    replies: Mapping[int | tuple[int, str], Any],
    *,
    body: Any = None,
    query: type[Struct] | None = None,
    sent: object = None,
    answered: object = None,
) -> Callable[[F], F]:
    """`sent` and `answered` are examples of the body and of the reply."""
    responses: dict[Any, Any] = {
        (status, PROBLEM_JSON): _refusal(status) for status in ERRORS if body or status not in (411, 413, 415)
    }
    for status, shape in replies.items():
        responses[status] = OpenApiResponse(
            shape and describe(shape), "A repeat." if status == 200 and 201 in replies else summary
        )
    examples = [OpenApiExample("Request", sent, request_only=True)] if sent else []
    if answered:
        examples.append(OpenApiExample("Reply", answered, response_only=True, status_codes=list(map(str, replies))))
    return extend_schema(
        operation_id=name,
        summary=summary,
        request={JSON: describe(body)} if body else None,
        parameters=_parameters(query) if query else [],
        responses=responses,
        examples=examples,
    )


class Schema(AutoSchema):
    view: Any

    def get_tags(self) -> list[str]:
        return [self.view.tag]

    def get_description(self) -> str:  # type: ignore[override]
        own = getattr(self.view, self.view.action).__doc__ or ""
        unless = ", unless the season is public" if self._is_under_v1() else ""
        if self.view.takes_tokens():
            unless = f" or a player's token{unless}"
        elif not ("{season_id}" in self.path or "{series_id}" in self.path or self._applies_reach()):
            unless = ", and a key that reaches every season"
        return f"{' '.join(own.split())}\n\nNeeds the scope `{self.view.required_scope(self.method)}`{unless}.".strip()

    def get_auth(self) -> list[Any]:
        return super().get_auth() + ([{}] if self._is_under_v1() else [])

    def _is_under_v1(self) -> bool:
        return bool(self.path.startswith("/v1/"))

    def _applies_reach(self) -> bool:
        return self.view.action in self.view.applies_reach_itself

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _resolve_path_parameters(self, variables: list[str]) -> list[dict[str, Any]]:
        known = ((name, *PATH_PARAMETERS[name]) for name in variables)
        return [
            {"in": "path", "name": name, "required": True, "schema": {"type": kind}, "example": example}
            | ({"description": text} if text else {})
            for name, kind, example, text in known
        ]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        responses: dict[str, Any] = super()._get_response_bodies(direction)
        if self.method == "GET" and self._is_under_v1() and not self.path.endswith(".csv"):
            responses["304"] = {"description": "If-None-Match holds this reply's ETag."}
        return dict(sorted(responses.items()))
