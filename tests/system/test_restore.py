"""The documented restore, with a real pg_dump and pg_restore."""

import subprocess
from contextlib import contextmanager

from tests.support import servers
from tests.support.client import code, ok
from tests.support.live import LiveBoard, Service
from tests.support.stack import wait_for

FIX_THE_FINAL = """
from django.utils import timezone
from seasons import lifecycle
from seasons.models import Season
now = timezone.now()
lifecycle.fix_high_water(lifecycle.close(Season.objects.get(slug="closing"), actor="tests", now=now), now=now)
"""


@contextmanager
def restored(server, dump, secret):
    url = server.create_database("restored")
    subprocess.run([server.bin / "pg_restore", "--exit-on-error", "--no-owner", f"-d{url}"], input=dump, check=True)
    with (
        servers.redis() as redis,
        Service(url, redis.url, {"SECRET_KEY": secret}, only=["web"], migrate=False) as service,
    ):
        yield service


def amend(board, player):
    version = board.correct("set_score", player, score=9)["visible_from_version"]
    board.wait_for_version(version)
    return version


def test_no_version_is_served_twice_after_a_restore(postgres_server):
    url = postgres_server.create_database("dumped")
    with servers.redis() as redis, Service(url, redis.url) as old:
        live, final, closing = (
            old.make_season(season_id=name, grace_seconds=0) for name in ("live", "final", "closing")
        )
        for board in (live, final, closing):
            board.send("ada", 3)
        final.close()
        dumped = live.publish()
        cursor = ok(live.audit("changes"))["next_cursor"]
        for name in ("beat", "jobs", "publish"):
            old.kill(name)
        old.run("shell", "-c", FIX_THE_FINAL, check=True)
        live.send("bo", 5)  # The dump has this in an epoch that is not sealed.
        dump = subprocess.check_output([postgres_server.bin / "pg_dump", "--format=custom", url])
        for name in ("beat", "jobs", "publish"):
            old.start(name)
        served = {board.id: amend(board, "lost") for board in (live, final, closing)}
        lost_cursor = ok(live.audit("changes"))["next_cursor"]
        secret = old.env["SECRET_KEY"]

    with restored(postgres_server, dump, secret) as new:
        for _ in range(2):
            new.run("skip_versions", check=True)
        for name in ("beat", "jobs", "publish"):
            new.start(name)
        live, final, closing = (LiveBoard(new.api, name) for name in served)
        assert live.publish() > served["live"]
        assert live.ranks() == [("bo", 5, 1), ("ada", 3, 2)]
        assert wait_for(closing.finals)[0]["leaderboard_version"] > served["closing"]
        for board in (live, final, closing):
            assert amend(board, "new") > served[board.id]
            assert board.ranks()[0] == ("new", 9, 1)
        assert [change["player_id"] for change in ok(live.audit("changes", cursor=cursor))["changes"]] == ["bo", "new"]
        assert code(live.audit("changes", cursor=lost_cursor)) == (410, "cursor_expired")
        past = [ok(live.audit("players/ada/rank", version=version))["rank"] for version in (dumped, live.publish())]
        assert past == [1, 3]
