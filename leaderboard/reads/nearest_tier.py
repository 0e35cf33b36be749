"""The tier that a ranked player came nearest to."""

from typing import Any, NamedTuple

from leaderboard.reads.snapshots import Snapshot
from seasons import tiers


class NearestTier(NamedTuple):
    rule: dict[str, Any]  # the tier as the season defines it
    bound: tiers.Bound


def find(snapshot: Snapshot, score: int) -> NearestTier | None:
    """The tier that asks for the smallest climb. A tier's score counts as the rank that this score would have."""
    bounds = tiers.bounds(snapshot.tiers, snapshot.world.total())
    scores = sorted({bound.score for bound in bounds if bound.score is not None})
    ahead = dict(zip(scores, snapshot.world.count_better(scores), strict=True)) if scores else {}

    def climb(tier: NearestTier) -> tuple[int, int]:
        _, last_rank, needed = tier.bound
        if needed is None:
            return -last_rank, 0
        short_by = needed - score if snapshot.rules.order == "desc" else score - needed
        return -min(last_rank, ahead[needed] + 1), max(short_by, 0)

    return min(map(NearestTier, snapshot.tiers, bounds), key=climb, default=None)
