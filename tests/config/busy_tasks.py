"""Given to a worker as `--include`: the product's tasks note that they ran, and the slow ones wait to be let go."""

import os
import time

from django_redis import get_redis_connection

from leaderboard import closing
from leaderboard.uploads import jobs
from leaderboard.verification import rebuild, reconciliation
from leaderboard.webhooks import sending
from seasons.models import Season


def noting(name, *, until=None):
    def run(*args, **kwargs):
        redis = get_redis_connection()
        redis.sadd("busy", os.getpid())
        redis.rpush("started", name)
        while until and not redis.exists(until):
            time.sleep(0.05)
        redis.srem("busy", os.getpid())

    return run


Season.objects.get = lambda pk: Season(pk=pk)
closing.resting = lambda *_: False
rebuild.rebuild = noting("rebuild", until="go")
reconciliation.check = noting("check", until="go")
jobs.run_next = noting("import", until="go")
closing.advance = noting("close", until="go")
sending.send_due = noting("webhooks")
