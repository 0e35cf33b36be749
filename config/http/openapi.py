"""GET /openapi.json. It needs no key, so it is worked out once rather than for whoever asks."""

import json
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator


@cache
def _document() -> str:
    return json.dumps(SchemaGenerator().get_schema(public=True), indent=2)  # type: ignore[no-untyped-call]


@require_safe
def view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), headers={"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"})
