"""How long an operator waits for the admin's pages. The search has a suite of its own."""

import re
import time
from contextlib import contextmanager

from django.utils import timezone

from tests.benchmarks import load
from tests.benchmarks.population import player
from tests.support import browser

VISITS = 3
WATCH_SECONDS = 5


@contextmanager
def logged_in(service):
    login = {"username": browser.add_login(service, "Operator"), "password": browser.PASSWORD}
    with service.client() as client:
        client.follow_redirects = True
        client.get("/admin/login/")
        assert _post(client, "/admin/login/", login).url.path == "/admin/"
        yield client


def _post(client, path, fields):
    return client.post(path, data={"csrfmiddlewaretoken": client.cookies["csrftoken"], **fields})


def times(client, case, pick):
    """The slowest of a few visits to each page, in ms."""
    season = f"/admin/season/{case.name}/"

    def anyone():
        return player(pick.randrange(case.players))

    def preview():
        pasted = "\n".join(anyone() for _ in range(300))
        reply = _post(client, f"{season}correct/", {"token": "0" * 32, "kind": "ban", "players": pasted, "reason": "."})
        assert 'id="changes"' in reply.text
        return reply

    pages = {
        "home": lambda: client.get("/admin/"),
        "season": lambda: client.get(season),
        "player": lambda: client.get(f"{season}player/", params={"id": anyone()}),
        "preview": preview,
        "audit": lambda: client.get("/admin/audit/"),
    }
    if len(case.board.finals()) > 1:
        pages["compare"] = lambda: client.get(f"{season}compare/")
        pages["revision"] = lambda: client.get(f"{season}revision/1/", params={"after": pick.randrange(case.players)})
    found = {name: max(_milliseconds(visit)[0] for _ in range(VISITS)) for name, visit in pages.items()}
    asked = {"id": anyone(), "at": timezone.now().isoformat()}
    found["past_rank"], reply = _milliseconds(lambda: client.get(f"{season}player/past-rank/", params=asked))
    gave_up = "took more than" in reply.text
    assert gave_up or 'class="answer"' in reply.text
    return {**found, "past_rank_gave_up": gave_up}


@contextmanager
def watching(service, case):
    """Reload the season's page while the block runs. Yields the steps that it showed, and its slowest visit in ms."""
    seen = {"steps_shown": [], "slowest_page_ms": 0.0}

    def visit():
        taken, reply = _milliseconds(lambda: client.get(f"/admin/season/{case.name}/"))
        shown = re.findall(r"<b>(?:Closing|Amending):</b> (.*)", reply.text)
        seen["steps_shown"] += [step for step in shown if step not in seen["steps_shown"]]
        seen["slowest_page_ms"] = max(seen["slowest_page_ms"], taken)

    with logged_in(service) as client, load.repeating(visit, WATCH_SECONDS):
        yield seen


def _milliseconds(visit):
    started = time.perf_counter()
    reply = visit().raise_for_status()
    return (time.perf_counter() - started) * 1000, reply
