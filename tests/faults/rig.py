"""Rankbook's real processes on stores that a test may break."""

from contextlib import contextmanager

from redis import Redis

from tests.faults.tripwires import FOLDER, Tripwire
from tests.support import citus
from tests.support.live import Service

SMALL_BUCKETS = {"RANKBOOK_BUCKET_LIMIT": "40"}


class Rig(Service):
    def __init__(self, database_url, redis_url, env=SMALL_BUCKETS, **options):
        super().__init__(database_url, redis_url, env, **options)
        self.env[FOLDER] = str(self.folder)
        for name in ("publish", "jobs"):
            self.commands[name] += ["--include=tests.faults.wired_worker"]

    def at(self, step):
        return Tripwire(self.folder, step)

    def notes(self, name):
        """What wired_worker.py has noted, as lists of words of which the first is a process id."""
        path = self.folder / name
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def finished_by(self, pids):
        return sum(int(note[0]) in pids for note in self.notes("finished"))

    def sql(self, query, *params):
        return citus.run(self.env["DATABASE_URL"], query, *params)

    def of_season(self, board, columns, table):
        query = f"SELECT {columns} FROM {table} t JOIN seasons_season s ON s.id = season_id WHERE slug = %s"
        return self.sql(query, board.id)

    def uid(self, board):
        return self.sql("SELECT uid FROM seasons_season WHERE slug = %s", board.id)[0][0]

    def namespace(self, board):
        return self.of_season(board, "namespace", "leaderboard_publication")[0][0]

    def ask_for_rebuild(self, board):
        """As the admin's button does."""
        season = "SELECT id FROM seasons_season WHERE slug = %s"
        self.sql(
            f"UPDATE leaderboard_publication SET rebuild_reason = 'A test.' WHERE season_id = ({season})", board.id
        )

    def repairs(self, board):
        """What the audit trail says of the season's index."""
        actions = self.of_season(board, "t.id, action", "seasons_auditevent")
        return [action for _, action in sorted(actions) if action.startswith("index.")]

    @contextmanager
    def redis(self):
        with Redis.from_url(self.env["REDIS_URL"]) as client:
            yield client
