"""A worker that dies or freezes while it closes or amends a season."""

import hashlib

import pytest

from tests.faults.traffic import RULES
from tests.reference import Reference
from tests.support.client import ok
from tests.support.stack import wait_for

pytestmark = pytest.mark.faults

RESULTS = [
    {"event_id": f"e{n}", "player_id": f"p{n % 90}", "score": n % 7, "finished_at": f"2024-01-01T00:00:0{n % 4}Z"}
    for n in range(200)
]
STORING = ["amid reconciling", "before storing", "amid storing", "before the commit"]


class Life:
    """The same season every time: results, a close, and a ban after it."""

    def __init__(self, rig):
        self.board = rig.make_season(**RULES, grace_seconds=0, tiers=[{"name": "gold", "max_rank": 10}])
        self.model = Reference(**RULES)
        for result, reply in zip(RESULTS, self.board.send_batch(RESULTS), strict=True):
            self.model.result(reply["visible_from_version"], **result)
        self.board.publish()

    def close(self):
        ok(self.board.post(":close"), 202)

    def ban(self):
        self.model.correction(self.board.correct("ban", "p6")["leaderboard_version"], kind="ban", player_id="p6")

    def digests(self):
        """Of the revisions so far, once the board and their files have been checked."""
        page = ok(self.board.get("leaderboard/top", limit=1000))
        assert page["members"] == self.model.board(page["leaderboard_version"])
        finals = self.board.finals()
        for final in finals:
            file = self.board.get(f"finals/{final['revision']}/standings.csv").content
            assert hashlib.sha256(file).hexdigest() == final["sha256"]
        return [final["sha256"] for final in finals]

    def settled(self):
        self.board.settle()
        return self.digests()


@pytest.fixture(scope="module")
def unharmed(rig):
    life = Life(rig)
    life.close()
    life.settled()
    life.ban()
    first, second = life.settled()
    assert first != second
    return [first, second]


def leftovers(rig, board):
    with rig.redis() as redis:
        return redis.keys(f"rb:{{{rig.uid(board)}*")


def announced(rig, board):
    events = rig.sql("SELECT kind FROM seasons_event WHERE payload->>'season_id' = %s ORDER BY id", board.id)
    return [kind for (kind,) in events if kind in ("season.finalized", "season.amended")]


@pytest.mark.parametrize(
    ("closing", "amending"),
    [
        ("after the high-water mark", "after the amendment's seal"),
        *zip(STORING, STORING, strict=True),
        ("after the commit", "after the commit"),
        ("amid releasing the index", "before storing"),
    ],
)
def test_a_worker_killed_in_a_close_and_in_an_amendment_ends_in_the_same_digests(rig, unharmed, closing, amending):
    life = Life(rig)
    with rig.at(closing).killing() as tripwire:
        life.close()
        tripwire.wait()
        assert life.digests() == unharmed[: closing in ("after the commit", "amid releasing the index")]
    assert life.settled() == unharmed[:1]

    with rig.at(amending).killing() as tripwire:
        life.ban()
        tripwire.wait()
        assert life.digests() == unharmed[: 1 + (amending == "after the commit")]
    assert life.settled() == unharmed
    assert announced(rig, life.board) == ["season.finalized", "season.amended"]
    wait_for(lambda: not leftovers(rig, life.board))


@pytest.mark.parametrize("step", ["amid reconciling", "before storing", "amid storing"])
def test_a_worker_frozen_in_a_close_is_replaced_and_changes_nothing_when_it_wakes(rig, unharmed, step):
    life = Life(rig)
    with rig.at(step).freezing() as tripwire:
        life.close()
        tripwire.wait()
        life.settled()
        life.ban()
        assert life.settled() == unharmed
        finished = rig.finished_by(tripwire.victims)
    wait_for(lambda: rig.finished_by(tripwire.victims) > finished)

    assert life.digests() == unharmed
    assert announced(rig, life.board) == ["season.finalized", "season.amended"]
    assert all(passed for (passed,) in rig.of_season(life.board, "passed", "leaderboard_verification"))
