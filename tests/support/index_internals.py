"""A season's index from the inside, for tests that damage it or stop its publisher."""

import os
import pkgutil
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest
from django.db.models import F
from django.utils import timezone
from django_redis import get_redis_connection

from leaderboard import index_connections
from leaderboard.index import pointer
from leaderboard.jobs import leases
from leaderboard.publishing import current_version, publisher, scheduler
from seasons.common import raw_sql
from seasons.models import AuditEvent, PendingEpoch
from tests.support.client import code

SCORES = {f"p{n:02}": n for n in range(30)}
UNAVAILABLE = (503, "index_unavailable")


class Died(BaseException):
    """Like a kill, it is caught by nothing."""


def ranks_of(scores):
    ordered = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
    return [(player, score, 1 + sum(other > score for other in scores.values())) for player, score in ordered]


@contextmanager
def before(target, action):
    """Runs `action` ahead of the first call of the function with this dotted name."""
    original, pending = pkgutil.resolve_name(target), [action]

    def wrapper(*args, **kwargs):
        if pending:
            pending.pop()()
        return original(*args, **kwargs)

    with mock.patch(target, wrapper):
        yield
    assert not pending, f"{target} was not called"


@contextmanager
def dying_at(target):
    with mock.patch(target, side_effect=Died), pytest.raises(Died):
        yield


class IndexInternals:
    def __init__(self, board):
        self.board = board
        self.season = board.row
        self.redis = get_redis_connection()

    @property
    def row(self):
        return current_version.current(self.season)

    @property
    def manifest(self):
        return current_version.manifest_of(self.season, self.row)

    @property
    def pointer(self):
        return pointer.read(index_connections.for_writes(), self.season.uid)

    @property
    def pointer_key(self):
        return f"rb:{{{self.season.uid}}}:pointer"

    def bucket(self, number=0):
        """The keys of its markers, content and undo set."""
        return self.manifest.keys_of(self.manifest.buckets[number])

    def directory(self, player):
        manifest = self.manifest
        return manifest.keys_of(manifest.directory[manifest.directory_shard_of(player.encode())])

    def marker(self, keys, name):
        return int(self.redis.hget(keys[0], name))

    def stored(self):
        return {key.decode() for key in self.redis.keys(f"rb:{{{self.season.uid}*")}

    def lasting(self):
        return {key for key in self.stored() if self.redis.ttl(key) == -1}

    def namespaces(self):
        return {key.split(".")[1] for key in self.stored() if "." in key}

    def copy(self, keys):
        return {key: self.redis.dump(key) for key in keys}

    def put_back(self, copy):
        for key, value in copy.items():
            self.redis.delete(key)
            if value:
                self.redis.restore(key, 0, value)

    def swap_a_key(self, place=-1):
        """Damage that leaves every size as it was."""
        live = self.bucket(place)[1]
        [key] = self.redis.zrange(live, place, place)
        self.redis.zrem(live, key)
        self.redis.zadd(live, {key[:-1] + bytes([key[-1] ^ 1]): 0})

    def sql(self, statement):
        raw_sql.results(statement.format(standings=f"scores_standing_{self.season.pk}"))

    def publish_once(self):
        publisher.publish(self.season.pk)

    def lose_lease(self, name="publish"):
        for held in leases._renewed_in(os.getpid()):
            held.released = True  # Otherwise its holder would take it back within a second.
        self.redis.delete(f"rankbook:lease:{name}:{self.season.pk}")

    def tick(self):
        """The jobs that it asks for."""
        due = scheduler.find_work(timezone.now())
        return {job for job in ("publish", "rebuild", "finalize") if self.season.pk in getattr(due, job)}

    def backdate_writes(self, seconds):
        PendingEpoch.objects.filter(season=self.season).update(written_at=F("written_at") - timedelta(seconds=seconds))

    def audited(self):
        actions = AuditEvent.objects.filter(season=self.season).order_by("id").values_list("action", flat=True)
        return [action for action in actions if action.startswith(("index.", "standings."))]

    def unavailable(self, path="leaderboard/top", **query):
        return code(self.board.get(path, **query)) == UNAVAILABLE
