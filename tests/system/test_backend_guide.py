import httpx
import pytest

from tests.support import examples
from tests.support.client import ok

PAGE = "backend-guide.md"


@pytest.fixture(autouse=True)
def guide_environment(service, monkeypatch):
    monkeypatch.setenv("RANKBOOK_URL", service.url)
    monkeypatch.setenv("RANKBOOK_KEY", service.key)
    monkeypatch.setenv("no_proxy", "*")


def lose_first_replies(monkeypatch):
    """The server does all that is asked, but the first reply to each request never arrives."""
    send, seen = httpx.HTTPTransport.handle_request, set()

    def lossy(transport, request):
        reply, identity = send(transport, request), (request.url, request.read())
        if identity in seen:
            return reply
        seen.add(identity)
        reply.close()
        raise httpx.ReadError("The reply was lost.")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lossy)


@pytest.mark.parametrize("network", ["sound", "lossy"])
def test_the_guide_prints_what_it_says(service, monkeypatch, capsys, network):
    with monkeypatch.context() as patch:
        if network == "lossy":
            lose_first_replies(patch)
        guide = examples.run(PAGE)
    guide["api"].close()

    assert capsys.readouterr().out.splitlines() == examples.promised_output(PAGE)
    assert guide["first"]["duplicate"] is (network == "lossy")
    assert guide["run"] == {"paid": 2, "paying": None}
    assert ok(service.api.get(f"{guide['reads']}/finals"))["finals"][0]["paid"]

    # A reward service that died while paying revision 1, and next hears of revision 2 and then of 1 again.
    settled = dict(guide["granted"])
    guide["granted"] = {(guide["season"], "uma"): 1000}
    guide["run"] = {"paid": 0, "paying": 1}
    with service.client(service.key) as guide["api"]:
        guide["settle"](2)
        guide["settle"](1)
    assert guide["granted"] == settled
