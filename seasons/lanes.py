"""A season's rows are dealt into lanes by a fixed hash of the player's id. Citus spreads the lanes over its workers.

On Citus every season has several lanes. So a season with one lane is known to lie on the server that holds its lock.
"""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256

from django.conf import settings

from seasons.common import citus

# The values of the column `lane`. Citus hashes it, and the numbers 0 to 15 would share some shards and leave others
# empty. These are chosen so that the first 2, 4, 8 and so on each fall into an equal part of the range of hashes.
# The table seasons_lane and the SQL function rankbook_lane have the same list.
IDS = (
    0, 22, 109, 21, 172, 95, 1, 99, 3, 18, 166, 13, 85, 179, 24, 28,
    89, 80, 92, 66, 7, 351, 8, 52, 45, 11, 112, 39, 96, 149, 88, 168,
    19, 59, 48, 70, 17, 27, 82, 62, 101, 44, 50, 43, 170, 41, 79, 46,
    36, 9, 10, 6, 4, 2, 60, 113, 37, 12, 5, 83, 16, 58, 31, 136,
)  # fmt: skip
COUNTS = (1, 2, 4, 8, 16, 32, 64)


def of_player(player_id: str, count: int) -> int:
    return IDS[sha256(player_id.encode()).digest()[0] % count] if count > 1 else 0


def places(player_ids: Iterable[str], count: int) -> list[tuple[int, list[int]]]:
    """Each lane that has one of the players, with their places in the list. Writers lock lanes in this order."""
    found = defaultdict(list)
    for place, player_id in enumerate(player_ids):
        found[of_player(player_id, count)].append(place)
    return sorted(found.items())


def for_new_season() -> int:
    if shards := citus.shard_count():
        return max(2, settings.RANKBOOK_LANES or shards)
    return settings.RANKBOOK_LANES or 1
