import csv
import io
import random
from datetime import timedelta, timezone

from leaderboard.finals import csv_format
from seasons.common.spreadsheet import guard
from seasons.common.values import EARLIEST, LATEST, rfc3339

TIMES = [EARLIEST, LATEST, EARLIEST.replace(year=2026, microsecond=250_000), EARLIEST.replace(year=1969, microsecond=1)]


def test_the_bytes_are_those_that_the_csv_module_writes():
    pick = random.Random(1)

    def text():
        return "".join(pick.choices("ab玩 %s\\,\"'=+-@;", k=pick.randint(1, 3)))

    times = [*TIMES, TIMES[2].astimezone(timezone(timedelta(hours=2)))]
    for _ in range(2000):
        rows = [
            (
                n,
                1,
                text(),
                pick.randint(-9, 9),
                pick.choice(times),
                pick.choice([None, text()]),
                pick.choice([None, "a"]),
            )
            for n in range(pick.randint(0, 3))
        ]
        expected = io.StringIO()
        csv.writer(expected, lineterminator="\n").writerows(
            (position, rank, guard(player), score, rfc3339(at), region and guard(region), tier)
            for position, rank, player, score, at, region, tier in rows
        )
        assert csv_format.encode(rows) == expected.getvalue().encode()
