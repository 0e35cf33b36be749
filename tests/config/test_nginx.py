import httpx
import pytest

from config.local.ports import free_port
from tests.support import nginx
from tests.support.client import code, ok
from tests.support.stack import wait_for


@pytest.fixture(scope="module")
def proxy(service):
    with nginx.running(service.url) as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def keyed(service):
    return {"Authorization": f"Bearer {service.key}"}


def top_of(service, **fields):
    season = service.make_season(**fields)
    season.fill({"mia": 5})
    return season, f"/v1/seasons/{season.id}/leaderboard/top"


def hit(proxy, path, **options):
    return wait_for(lambda: (reply := proxy.get(path, **options)).headers["X-Cache"] == "HIT" and reply)


def test_a_public_read_is_cached_with_a_request_id_of_its_own_and_then_moves_on(service, proxy):
    season, top = top_of(service, public=True)
    first, second = hit(proxy, top), hit(proxy, top)
    assert first.headers["X-Request-ID"] != second.headers["X-Request-ID"]
    assert first.headers["Access-Control-Allow-Origin"] == "*"
    season.send("zed", 9)
    wait_for(lambda: [member["player_id"] for member in ok(proxy.get(top))["members"]] == ["zed", "mia"])


def test_a_keyed_reply_is_neither_stored_nor_taken_from_the_cache(service, proxy, keyed):
    _, private = top_of(service)
    _, public = top_of(service, public=True)
    for _ in range(3):
        assert ok(proxy.get(private, headers=keyed))["total_players"] == 1
        assert code(proxy.get(private)) == (401, "key_required")
    hit(proxy, public)
    assert proxy.get(public, headers=keyed).headers["X-Cache"] == "BYPASS"
    for wrong in ("Bearer revoked", "0"):
        assert code(proxy.get(public, headers={"Authorization": wrong})) == (401, "invalid_key")


def test_pending_standings_and_refusals_are_never_cached(service, proxy):
    season, top = top_of(service, public=True)
    for path in (f"/v1/seasons/{season.id}/players/mia/rank?pending=true", f"{top}?version=999"):
        assert {proxy.get(path).headers["X-Cache"] for _ in range(3)} == {"MISS"}


def test_an_awkward_id_and_a_chunked_body_arrive_whole(service, proxy, keyed):
    season = service.make_season()
    parts = iter([b'{"event_id": "e", "score": 7,', ' "player_id": "a%20b?#é"}'.encode()])
    headers = {**keyed, "Content-Type": "application/json"}
    written = ok(proxy.post(f"/internal/v1/seasons/{season.id}/scores:apply", content=parts, headers=headers))
    season.wait_for_version(written["visible_from_version"])
    assert ok(proxy.get(f"/v1/seasons/{season.id}/players/a%2520b%3F%23%C3%A9/rank", headers=keyed))["score"] == 7


def test_the_proxys_own_refusals_are_problems_too(proxy, settings):
    too_large = proxy.post("/internal/v1/seasons", content=b" " * (settings.RANKBOOK_MAX_BODY_BYTES + 1))
    assert code(too_large) == (413, "too_large")
    with nginx.running(f"http://127.0.0.1:{free_port()}") as url:
        reply = httpx.post(f"{url}/internal/v1/seasons", json={}, trust_env=False)
    assert (*code(reply), reply.headers["Retry-After"]) == (503, "web_unavailable", "1")
