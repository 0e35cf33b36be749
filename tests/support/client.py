"""A season as a game's backend sees it: through the HTTP API."""

import uuid
from functools import cache
from urllib.parse import quote, unquote

import httpx
from django.utils import timezone

from config.http.application import build
from leaderboard import closing
from leaderboard.publishing import publisher
from leaderboard.verification import rebuild
from seasons.models import Season

_application = cache(build)


class _Transport(httpx.BaseTransport):
    """httpx's own WSGI transport decodes the path twice, and not as PEP 3333 says."""

    def handle_request(self, request):
        def application(environ, start_response):
            path = unquote(request.url.raw_path.partition(b"?")[0].decode(), "latin-1")
            return _application()({**environ, "PATH_INFO": path}, start_response)

        return httpx.WSGITransport(application).handle_request(request)


def in_process(key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(transport=_Transport(), base_url="http://testserver", headers=headers)


def unique(prefix="s"):
    return f"{prefix}{uuid.uuid4().hex[:12]}"


def ok(reply, status=200):
    assert reply.status_code == status, f"{reply.request.url} gave {reply.status_code}: {reply.text[:1000]}"
    return reply.json()


def code(reply):
    """A refusal's status and code."""
    assert reply.headers["Content-Type"] == "application/problem+json", reply.text[:1000]
    return reply.status_code, reply.json()["code"]


def player_path(player_id):
    return f"players/{quote(player_id, safe='')}"


class Board:
    def __init__(self, api, season_id):
        self.api = api
        self.id = season_id
        self.acknowledged = 0  # the highest version that a write through this object was promised

    @classmethod
    def create(cls, api, **fields):
        created = ok(api.post("/internal/v1/seasons", json={"season_id": unique(), **fields}), 201)
        return cls(api, created["season_id"])

    # Raw replies.

    def get(self, path, **query):
        return self.api.get(f"/v1/seasons/{self.id}/{path}".removesuffix("/"), params=query)

    def ask(self, path, player_ids, **query):
        return self.api.post(f"/v1/seasons/{self.id}/{path}", json={"player_ids": player_ids}, params=query)

    def audit(self, path, **query):
        return self.api.get(f"/internal/v1/seasons/{self.id}/{path}", params=query)

    def post(self, path, body=None):
        return self.api.post(f"/internal/v1/seasons/{self.id}{'' if path[0] == ':' else '/'}{path}", json=body)

    def edit(self, **fields):
        return self.api.patch(f"/internal/v1/seasons/{self.id}", json=fields)

    def apply(self, player_id, score=None, **fields):
        scored = {} if score is None else {"score": score}
        return self.post("scores:apply", {"event_id": unique("e"), "player_id": player_id, **scored, **fields})

    def request_correction(self, kind, player_id, **fields):
        grounds = {"reason": "A test.", "requested_by": "support", "approved_by": "live-ops"}
        return self.post("corrections", {"kind": kind, "player_id": player_id, **grounds, **fields})

    # Replies that must succeed.

    def send(self, player_id, score=None, **fields):
        return self._noted([ok(self.apply(player_id, score, **fields))])[0]

    def send_batch(self, results):
        """Any number, a thousand at a time. Missing event ids are made up."""
        results = [{"event_id": unique("e"), **result} for result in results]
        batches = [results[start : start + 1000] for start in range(0, len(results), 1000)]
        return self._noted(
            [r for batch in batches for r in ok(self.post("scores:batchApply", {"results": batch}))["results"]]
        )

    def fill(self, scores):
        """Send {player: score} and publish it."""
        self.send_batch([{"player_id": player, "score": score} for player, score in scores.items()])
        return self.publish()

    def correct(self, kind, player_id, **fields):
        return self._noted([ok(self.request_correction(kind, player_id, **fields), 201)])[0]

    def _noted(self, replies):
        own = [reply.get("visible_from_version") or 0 for reply in replies if reply.get("season_id") == self.id]
        self.acknowledged = max([self.acknowledged, *own])
        return replies

    def pages(self, path, field, *, get=None, **query):
        """Every item of a paged list."""
        page = ok((get or self.get)(path, **query))
        found = page[field]
        while page["next_cursor"]:
            page = ok((get or self.get)(path, **{**query, "cursor": page["next_cursor"]}))
            found += page[field]
        return found

    def pages_both_ways(self, path, **query):
        """The members before the page that the query names, by `prev_cursor`, and those from that page on."""
        page, earlier = ok(self.get(path, **query)), []
        while page["prev_cursor"]:
            page = ok(self.get(path, cursor=page["prev_cursor"], limit=query["limit"]))
            earlier = page["members"] + earlier
        return earlier, self.pages(path, "members", **query)

    def top(self, **query):
        """Every member."""
        return self.pages("leaderboard/top", "members", **{"limit": 1000, **query})

    def ranks(self, **query):
        return [(member["player_id"], member["score"], member["rank"]) for member in self.top(**query)]

    def rank(self, player_id, **query):
        return ok(self.get(f"{player_path(player_id)}/rank", **query))

    def neighbors(self, player_id, **query):
        return ok(self.get(f"{player_path(player_id)}/neighbors", **query))["members"]

    def lookup(self, player_ids, **query):
        return ok(self.ask("players:lookup", player_ids, **query))["members"]

    def friends(self, player_id, player_ids, **query):
        return ok(self.ask(f"{player_path(player_id)}/friends", player_ids, **query))["members"]

    def finals(self):
        return ok(self.get("finals"))["finals"]

    def close(self):
        """Close with no grace period, and give the final."""
        ok(self.edit(grace_seconds=0))
        ok(self.post(":close"), 202)
        ok(self.post(":finalize"), 202)
        self.settle()
        return self.finals()[-1]

    # The workers' jobs, done in this process.

    @property
    def row(self):
        return Season.objects.get(slug=self.id)

    def publish(self):
        """Publish all that has been accepted, and give the version."""
        for _ in range(2):  # The first may only work off epochs that were already sealed.
            publisher.publish(self.row.pk)
        return ok(self.get("leaderboard/top", limit=1))["leaderboard_version"]

    def settle(self, now=None):
        """Make the final or the amendment that is due."""
        closing.advance(self.row.pk, now=now or timezone.now())

    def rebuild(self):
        return rebuild.rebuild(self.row, actor="tests")
