"""Today's OpenAPI schema offers everything that the release's did."""

import copy
import json

import pytest

from tests.support.client import ok
from tests.upgrade import stored

RELEASED = json.loads(stored.read("openapi.json"))
PROSE = {"description", "summary", "example", "examples", "title"}
NARROWING = {"enum", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}


def inlined(node, schemas):
    if isinstance(node, list):
        return [inlined(item, schemas) for item in node]
    if not isinstance(node, dict):
        return node
    target = schemas[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    return {name: inlined(value, schemas) for name, value in {**target, **node}.items() if name != "$ref"}


def breaks(old, new, place=()):
    """What a client that was written against `old` could no longer send, or no longer rely on."""
    sent = "requestBody" in place or "parameters" in place
    if isinstance(old, dict) and isinstance(new, dict):
        of_fields = place[-1:] == ("properties",)
        for name in old.keys() - (set() if of_fields else PROSE):
            if not (sent and name == "required"):
                yield from breaks(old[name], new.get(name), (*place, name))
        if sent and not of_fields:
            yield from ((*place, name) for name in NARROWING & (new.keys() - old.keys()))
            if _required(new) - _required(old):
                yield *place, "required"
    elif isinstance(old, list) and isinstance(new, list):
        yield from (place for item in old if all(any(breaks(item, other, place)) for other in new))
        if place[-1] == "parameters" and sum(map(bool, map(_required, new))) > sum(map(bool, map(_required, old))):
            yield *place, "required"
    elif old != new:
        yield place


def _required(node):
    required = node.get("required") or []
    return {True} if required is True else set(required)


def broken(schema):
    old, new = (inlined(each["paths"], each["components"]["schemas"]) for each in (RELEASED, schema))
    return list(breaks(old, new))


def test_todays_schema_offers_every_route_parameter_field_and_status_of_the_release(api):
    today = ok(api.get("/openapi.json"))
    assert broken(today) == []
    assert RELEASED["components"]["schemas"].keys() <= today["components"]["schemas"].keys()


@pytest.mark.parametrize(
    "harm",
    [
        lambda paths, shapes: paths.pop("/v1/seasons"),
        lambda paths, shapes: paths["/v1/seasons"]["get"]["parameters"].pop(),
        lambda paths, shapes: paths["/v1/seasons"]["get"]["parameters"].append({"name": "new", "required": True}),
        lambda paths, shapes: shapes["Rank"]["properties"].pop("tier"),
        lambda paths, shapes: shapes["Rank"]["required"].remove("rank"),
        lambda paths, shapes: shapes["ResultBody"]["required"].append("region"),
        lambda paths, shapes: shapes["PayoutBody"]["properties"]["reference"].update(maxLength=5),
    ],
)
def test_the_comparison_notices_a_break(harm):
    schema = copy.deepcopy(RELEASED)
    harm(schema["paths"], schema["components"]["schemas"])
    assert broken(schema)
