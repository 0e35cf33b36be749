"""A writer and a reader that keep going through a fault. Afterwards every answer is compared with the reference."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count, groupby

import httpx

from tests import reference
from tests.reference import Reference, spelled
from tests.support.client import code, ok, player_path, unique
from tests.support.stack import wait_for

# A sum shows a result that is counted twice or not at all, and first-to-reach shows a tie that has changed order.
RULES = {"policy": "sum", "ties": "first_to_reach"}
REGIONS = [None, "DE", "JP"]
START = datetime(2024, 1, 1, tzinfo=UTC)
PAUSE = 0.1
NO_ANSWER = (httpx.NetworkError, httpx.RemoteProtocolError)
HONEST = {(503, "index_unavailable"), (503, "database_unavailable"), (503, "database_busy")}
HONEST_IF_PINNED = {(410, "version_expired"), (404, "version_not_found")}


class Traffic:
    """Entering fills a season and starts both. Leaving waits for the service to recover, and checks everything."""

    routes = ("top", "rank", "neighbors", "lookup")

    def __init__(self, service, *, players=150, rules=RULES, regions=REGIONS, board=None, model=None):
        self.board = board or service.make_season(**rules)
        self.model = model or Reference(**rules)
        self.players = [f"p{n}" for n in range(players)]
        self.regions = regions
        self.answers = []
        self.refusals = Counter()  # of ("read" or "write", code)
        self.batches = 0
        self._random = random.Random(1)
        self._stop = threading.Event()
        self._writing = threading.Lock()
        self._threads = ThreadPoolExecutor(2)
        self._running = []

    def __enter__(self):
        self.write(self.results(self.players))
        self.board.publish()
        self._running = [self._threads.submit(self._keep_writing), self._threads.submit(self._keep_reading)]
        try:
            self.flow()
        except BaseException:
            self._stop.set()
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.flow()
        finally:
            self._stop.set()
            self._threads.shutdown()
        if not failure:
            self._raise_from_threads()
            self.check()

    def results(self, players):
        pick = self._random
        return [
            {
                "event_id": unique("e"),
                "player_id": player,
                "score": pick.randrange(4),
                "finished_at": spelled(START + timedelta(seconds=pick.randrange(5))),
                "region": self.regions[sum(player.encode()) % len(self.regions)],
            }
            for player in players
        ]

    def newcomers(self, number):
        return self.results([unique("n") for _ in range(number)])

    def write(self, results):
        """As a game's backend does: the same batch again until it is acknowledged."""
        for start in range(0, len(results), 1000):
            body = self._body(results[start : start + 1000])
            replies = wait_for(lambda body=body: self._try_write(body))
            assert {reply["outcome"] for reply in replies} == {"accepted"}, replies
            self._record(body, [reply["visible_from_version"] for reply in replies])
            with self._writing:
                self.board.acknowledged = max(self.board.acknowledged, *(r["visible_from_version"] for r in replies))
                self.batches += 1

    def _body(self, results):
        return {"results": results}

    def _record(self, body, versions):
        for result, version in zip(body["results"], versions, strict=True):
            self.model.result(version, **result)

    def _try_write(self, body):
        try:
            reply = self.board.post("scores:batchApply", body)
        except NO_ANSWER:
            self.refusals["write", "no answer"] += 1
            return None
        if reply.status_code == 200:
            return reply.json()["results"]
        assert code(reply) in HONEST, reply.text
        self.refusals["write", reply.json()["code"]] += 1
        return None

    def _keep_writing(self):
        while not self._stop.wait(PAUSE):
            self.write(self.results(self._random.sample(self.players, 8)) + self.newcomers(1))

    def _keep_reading(self):
        pick, version = random.Random(2), 0
        for turn in count():
            if self._stop.wait(PAUSE / 2):
                return
            query = {"region": region} if (region := pick.choice(self.regions)) else {}
            if pick.random() < 0.3:
                query["version"] = max(0, version - pick.randrange(3))
            route = self.routes[turn % len(self.routes)]
            players = pick.sample(self.players, 40)
            try:
                reply = self._ask(route, players, query)
            except NO_ANSWER:
                self.refusals["read", "no answer"] += 1
                continue
            if reply.status_code == 200:
                answer = reply.json()
                assert answer["leaderboard_version"] == query.get("version", answer["leaderboard_version"])
                version = max(version, answer["leaderboard_version"])
                self.answers.append((answer["leaderboard_version"], region or "", route, players, answer))
            elif "version" not in query or code(reply) not in HONEST_IF_PINNED:
                assert code(reply) in HONEST, reply.text
                self.refusals["read", reply.json()["code"]] += 1

    def _ask(self, route, players, query):
        if route == "lookup":
            return self.board.ask("players:lookup", players, **query)
        if route == "top":
            return self.board.get("leaderboard/top", limit=100, **query)
        return self.board.get(f"{player_path(players[0])}/{route}", **query)

    def until(self, condition):
        return wait_for(lambda: self._raise_from_threads() or condition())

    def _raise_from_threads(self):
        for running in self._running:
            if running.done():
                running.result()

    def keep_writing(self, batches=5):
        target = self.batches + batches
        self.until(lambda: self.batches >= target)

    def keep_reading(self, answers=12):
        """The next answers that succeed."""
        start = len(self.answers) + 1  # One may have been under way already.
        self.until(lambda: len(self.answers) >= start + answers)
        return [answer[-1] for answer in self.answers[start : start + answers]]

    def flow(self):
        """Wait until something written from now on has been published, and read on every route."""
        self.keep_writing(2)
        promised = self.board.acknowledged
        self.until(lambda: {answer[2] for answer in self.answers[-20:] if answer[0] >= promised} == set(self.routes))

    def whole_board(self):
        """The version being served, once all of it has been found to equal the reference."""

        def attempt():
            first = self.board.get("leaderboard/top", limit=1000)
            return first.status_code == 200 and first.json()

        page = wait_for(attempt)
        version, members = page["leaderboard_version"], page["members"]
        if page["next_cursor"]:
            members += self.board.top(cursor=page["next_cursor"])
        if not self._stop.is_set():
            self.keep_writing(1)  # The version may hold a batch whose reply is still on its way.
        assert members == self.model.board(version)
        return version

    def check(self):
        self.board.publish()
        assert self.whole_board() >= self.board.acknowledged
        for (version, region), answers in groupby(sorted(self.answers, key=lambda a: a[:2]), key=lambda a: a[:2]):
            boards = self._expected(version, region or None).items()
            expected = {board_id: {member["player_id"]: member for member in board} for board_id, board in boards}
            for *_, route, players, answer in answers:
                self._check_answer(route, players, answer, expected)

    def _expected(self, version, region):
        """Each board's members."""
        return {"main": self.model.board(version, region)}

    def _check_answer(self, route, players, answer, boards):
        members = boards[answer["board_id"]]
        expected = list(members.values())
        asked = [members.get(player) or self._unranked(player, answer["board_id"]) for player in players]
        assert answer["total_players"] == len(expected)
        if route == "top":
            assert answer["members"] == expected[:100]
        elif route == "lookup":
            assert answer["members"] == asked
        elif route == "neighbors":
            assert answer["members"] == reference.around(expected, players[0], 10)
        else:
            assert {field: answer[field] for field in asked[0]} == asked[0]

    def _unranked(self, player, board_id):
        return reference.unranked(player)

    def version(self):
        return ok(self.board.get("leaderboard/top", limit=1))["leaderboard_version"]
