"""Describes routes to drf-spectacular from the same msgspec shapes that check requests and make replies."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema
from msgspec import Meta, Struct

JSON = "application/json"
PROBLEM_JSON = "application/problem+json"
ERRORS = {
    400: "`invalid`: the detail names the field.",
    401: "No key, or one that is unknown or revoked.",
    403: "The key lacks the scope.",
    404: "No such season, version or item.",
    409: "Refused; see `code`.",
    410: "`version_expired` or `season_archived`.",
    411: "The body was sent in chunks. Send Content-Length.",
    413: "`too_large`.",
    415: "The body is not application/json.",
    429: "`rate_limited`; see Retry-After.",
    503: "A store is down, or the index is being rebuilt; see Retry-After.",
}

F = TypeVar("F", bound=Callable[..., Any])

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


def describe(shape: Any) -> dict[str, Any]:
    if isinstance(shape, dict):
        return shape
    (schema,), components = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
    _components.update(components)
    return schema


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"].setdefault("schemas", {}).update(sorted(_components.items()))
    return result


def _parameters(query: type[Struct]) -> list[OpenApiParameter]:
    fields = msgspec.json.schema_components([query])[1][query.__name__]["properties"]
    parameters = []
    for name, schema in fields.items():
        plain = {**schema.get("anyOf", [{}])[0], **{k: v for k, v in schema.items() if k != "anyOf" and v is not None}}
        parameters.append(OpenApiParameter(name, plain, description=plain.pop("description", "")))
    return parameters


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
        (status, PROBLEM_JSON): OpenApiResponse(describe(ProblemDetails), text)
        for status, text in ERRORS.items()
        if body or status not in (411, 413, 415)
    }
    for status, shape in replies.items():
        responses[status] = OpenApiResponse(shape and describe(shape), summary)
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
        unless = ", unless the season is public" if self.view.required_scope(self.method) == "read" else ""
        return f"{' '.join(own.split())}\n\nNeeds the scope `{self.view.required_scope(self.method)}`{unless}.".strip()

    def get_auth(self) -> list[Any]:
        return super().get_auth() + ([{}] if self.view.required_scope(self.method) == "read" else [])

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _resolve_path_parameters(self, variables: list[str]) -> list[dict[str, Any]]:
        numbers = ("revision", "held_id")
        return [
            {
                "in": "path",
                "name": name,
                "required": True,
                "schema": {"type": "integer" if name in numbers else "string"},
            }
            for name in variables
        ]
