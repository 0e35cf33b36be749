import re

import pytest

from config.access import keys
from config.access.models import SCOPES, ApiKey
from tests.support import client
from tests.support.client import code, ok, unique
from tests.support.stack import wait_for

ROUTES = [
    ("read", "GET", "/v1/seasons/{}"),
    ("read", "GET", "/v1/seasons/{}/leaderboard/top"),
    ("read", "GET", "/v1/seasons/{}/finals"),
    ("read", "POST", "/v1/seasons/{}/players:lookup"),
    ("write", "POST", "/internal/v1/seasons/{}/scores:apply"),
    ("write", "POST", "/internal/v1/seasons/{}/scores:batchApply"),
    ("write", "DELETE", "/internal/v1/players/{}"),
    ("write", "POST", "/internal/v1/players:batchUpsert"),
    ("audit", "GET", "/internal/v1/seasons/{}/changes"),
    ("audit", "GET", "/internal/v1/seasons/{}/held"),
    ("audit", "GET", "/internal/v1/seasons/{}/players/mia/history"),
    ("operate", "POST", "/internal/v1/seasons"),
    ("operate", "POST", "/internal/v1/series"),
    ("operate", "PATCH", "/internal/v1/seasons/{}"),
    ("operate", "POST", "/internal/v1/seasons/{}:close"),
    ("operate", "POST", "/internal/v1/seasons/{}/corrections"),
]


def holder_of(*scopes):
    return client.in_process(keys.create(unique(), scopes, actor="tests")[1])


@pytest.mark.parametrize(("scope", "method", "path"), ROUTES)
def test_a_route_takes_its_own_scope_and_no_other(season, anonymous, scope, method, path):
    url = path.format(season.id)
    assert code(anonymous.request(method, url)) == (401, "key_required")
    assert code(holder_of(*set(SCOPES) - {scope}).request(method, url)) == (403, "scope_required")
    assert holder_of(scope).request(method, url).status_code in (200, 202, 204, 400)


def test_a_public_season_is_read_from_anywhere_but_not_written(make_season, season, anonymous):
    public = make_season(public=True)
    reply = anonymous.get(f"/v1/seasons/{public.id}/leaderboard/top")
    assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (200, "*")
    preflight = anonymous.options(f"/v1/seasons/{public.id}/players:lookup")
    assert "POST" in preflight.headers["Access-Control-Allow-Methods"]
    assert code(anonymous.post(f"/internal/v1/seasons/{public.id}/scores:apply")) == (401, "key_required")
    listed = {found["season_id"] for found in ok(anonymous.get("/v1/seasons"))["seasons"]}
    assert (public.id in listed, season.id in listed) == (True, False)
    assert "Access-Control-Allow-Origin" not in season.get("leaderboard/top").headers


def test_a_key_is_stored_only_as_its_hash(stores):
    row, key = keys.create(unique(), ["read"], actor="tests")
    assert key[len(row.prefix) :] not in str(ApiKey.objects.filter(pk=row.pk).values().get())


def test_a_key_from_the_command_works_until_it_is_revoked(service):
    name, url = unique(), f"/v1/seasons/{service.make_season().id}/leaderboard/top"
    printed = service.run("create_key", name, "--scope", "read", check=True).stdout
    assert re.fullmatch(r"\S+\n", printed)
    holder = service.client(printed.strip())
    ok(holder.get(url))
    service.run("revoke_key", name, check=True)
    wait_for(lambda: holder.get(url).status_code != 200)
    assert code(holder.get(url)) == (401, "invalid_key")
