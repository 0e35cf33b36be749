"""Stores what a release writes and answers, for the tests beside this file.

Run it once for a release, from a checkout of that release, and never change what it wrote:

    python manage.py shell -c "from runpy import run_path; run_path('THIS_FILE')['record']('NEW_FOLDER')"
"""

import gzip
import json
import subprocess
from pathlib import Path

import msgspec
from redis import Redis

from tests.support import servers
from tests.support.client import ok
from tests.support.factories import from_now
from tests.support.live import LiveBoard, Service
from tests.support.stack import wait_for

SECRET_KEY = "only-for-the-upgrade-test-" * 2
PASSWORD = "only-for-the-upgrade-test"
PLAYERS = ["mia", "zed", "玩家", "=cmd", 'a,"b"', *(f"p{number}" for number in range(55))]
TIERS = [{"name": "gold", "max_rank": 3}, {"name": "silver", "top_percent": 25}]
NOON = "2025-06-01T12:{:02}:00Z"
# It is switched off, so its events wait for the test, which gives it a receiver.
WEBHOOK = """
from leaderboard.models import Webhook
from leaderboard.webhooks import operating
print(operating.save(Webhook(name="rewards", url="https://rewards.example.com/", active=False), actor="ops").secret)
"""


def results(match, **fields):
    return [
        {
            "event_id": f"match-{match}",
            "player_id": player,
            "score": (number * 37 + match * 11) % 50,
            "finished_at": NOON.format((number + match) % 60),
            "region": ("DE", "JP", None)[number % 3],
            "metadata": {"car": number},
            **fields,
        }
        for number, player in enumerate(PLAYERS)
    ]


def play(service, folder):
    """Make one season of each kind, and give the ids of all that have results."""
    kinds = {
        "live": {"policy": "sum", "public": True},
        "race": {"order": "asc", "ties": "first_to_reach"},
        "amended": {"public": True},
        "held": {"policy": "sum", "late_policy": "review"},
        "archived": {"policy": "latest"},
    }
    boards = {name: service.make_season(season_id=name, tiers=TIERS, **rules) for name, rules in kinds.items()}
    ok(service.api.put("/internal/v1/players/mia", json={"display_name": "Mia Schröder", "region": "DE"}))
    for match in (1, 2):
        for board in boards.values():
            board.send_batch(results(match))
        for board in boards.values():
            board.publish()
    live = boards["live"]
    live.correct("revoke", "mia", event_ids=["match-1"], correction_id="case-1")
    live.correct("ban", "zed", correction_id="case-2")
    assert live.apply("mia", 49, event_id="match-2").status_code == 409
    live.publish()
    for name in ("amended", "held", "archived"):
        boards[name].close()
    ok(boards["amended"].post("finals/1/payouts", {"reference": "rewards-1"}), 201)
    boards["amended"].correct("ban", boards["amended"].top()[0]["player_id"], correction_id="case-3")
    wait_for(lambda: len(boards["amended"].finals()) == 2)
    assert boards["held"].send("mia", 1000, event_id="late", finished_at=NOON.format(5))["outcome"] == "held"
    service.run("archive_season", "archived", folder / "archive", check=True)

    # It turns once in four years, so that a test run long after this has few periods to catch up on.
    ok(service.api.post("/internal/v1/series", json={"series_id": "cup", "cron": "0 0 29 2 *", "policy": "sum"}), 201)
    period = LiveBoard(service.api, ok(service.api.get("/v1/seasons/cup"))["season_id"])
    period.send_batch(results(1, finished_at=from_now(0)))
    period.correct("ban", "zed", whole_series=True)
    period.publish()
    return [*boards, period.id]


def requests(seasons):
    """Each is a method, a path and a body. None changes anything."""
    for season in seasons:
        public, internal = f"/v1/seasons/{season}", f"/internal/v1/seasons/{season}"
        reads = ["", "/leaderboard/top?limit=25", "/leaderboard/top?region=JP", "/leaderboard/distribution?bands=5"]
        reads += ["/players/mia/rank?include=profile", "/players/zed/rank", "/players/p7/neighbors?radius=2", "/finals"]
        reads += ["/finals/1/standings?limit=40", "/finals/1/standings.csv", "/finals/2/standings.csv"]
        yield from (("GET", public + path, None) for path in [*reads, "/finals/2/changes"])
        yield "POST", f"{public}/players:lookup", {"player_ids": [*PLAYERS[:6], "nobody"]}
        yield "POST", f"{public}/players/mia/friends", {"player_ids": PLAYERS[:6]}
        audits = ["/players/mia/history?limit=2", "/players/mia/rank?version=1", "/held", "/changes?limit=70"]
        yield from (("GET", internal + path, None) for path in audits)
    yield "GET", "/internal/v1/series/cup", None
    yield "GET", "/internal/v1/seasons/amended/corrections/case-3", None
    yield "POST", "/internal/v1/seasons/live/scores:batchApply", {"results": results(2)[:5]}
    yield "POST", "/internal/v1/seasons/held/scores:apply", {"event_id": "late", "player_id": "mia", "score": 1000}
    yield "POST", "/internal/v1/seasons/amended/finals/1/payouts", {"reference": "rewards-1"}


def replies(api, seasons):
    """Each list is also asked for its second page, so that the release's cursors are on record."""
    for method, path, body in requests(seasons):
        for _ in range(2):
            reply = api.request(method, path, json=body)
            content = reply.json() if "json" in reply.headers["Content-Type"] else reply.text
            yield {"method": method, "path": path, "body": body, "status": reply.status_code, "reply": content}
            if not (isinstance(content, dict) and content.get("next_cursor")):
                break
            path += f"&cursor={content['next_cursor']}"


def redis_commands(client):
    """Commands that write every key again. An RDB file would not load into an older server, or into Valkey."""
    for key in client.scan_iter():
        match client.type(key):
            case b"string":
                yield "SET", key, client.get(key)
            case b"hash":
                yield "HSET", key, *(part for pair in client.hgetall(key).items() for part in pair)
            case b"zset":
                yield "ZADD", key, *(part for pair in client.zrange(key, 0, -1, withscores=True) for part in pair[::-1])
            case b"set":
                yield "SADD", key, *client.smembers(key)
            case b"list":
                yield "RPUSH", key, *client.lrange(key, 0, -1)
        if (lifetime := client.pttl(key)) > 0:
            yield "PEXPIRE", key, lifetime


def record(destination):
    folder = Path(destination).resolve()
    folder.mkdir()

    def store(name, data):
        (folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))

    env = {"SECRET_KEY": SECRET_KEY, "RANKBOOK_BUCKET_LIMIT": "40"}
    with (
        servers.postgres(fsync=False) as postgres,
        servers.redis() as redis,
        Service(postgres.url, redis.url, env) as service,
    ):
        secrets = {"secret_key": SECRET_KEY, "password": PASSWORD, "key": service.key}
        for name, role in (("ops", "operator"), ("help", "support")):
            service.run("create_login", name, f"--role={role}", "--password-stdin", input=PASSWORD, check=True)
        for name in ("reader", "revoked"):
            secrets[name] = service.run("create_key", name, "--scope=read", check=True).stdout.strip()
        service.run("revoke_key", "revoked", check=True)
        secrets["webhook"] = service.run("shell", "--no-imports", "-c", WEBHOOK, check=True).stdout.strip()
        seasons = play(service, folder)
        store("replies.json", json.dumps(list(replies(service.api, seasons))).encode())
        store("openapi.json", service.api.get("/openapi.json").content)
        for name in ("beat", "publish", "jobs"):
            service.stop(name)
        # This one is acknowledged, and the upgrade comes before it is published.
        unpublished = {"event_id": "last", "player_id": "last", "score": 5000}
        service.api.post("/internal/v1/seasons/live/scores:apply", json=unpublished).raise_for_status()
        dump = subprocess.check_output([postgres.bin / "pg_dump", "--no-owner", "--inserts", postgres.url])
        # The guard lines are for psql alone, and the test sends the dump itself.
        lines = [line for line in dump.splitlines() if not line.startswith((b"\\restrict", b"\\unrestrict"))]
        store("database.sql", b"\n".join(lines).replace(bytes(folder), b"/archives"))
        store("redis.msgpack", msgspec.msgpack.encode(list(redis_commands(Redis.from_url(redis.url)))))
        (folder / "secrets.json").write_text(json.dumps(secrets, indent=2) + "\n")
