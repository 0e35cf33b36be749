"""Large seasons, written straight into the ledger, and a reference that is quick enough for them."""

from collections import Counter

from django.utils import timezone

from scores.ledger import partitions
from seasons import definitions
from seasons.common import raw_sql
from seasons.models import BoardInUse

TOP_SCORE = 100_000
SEED_EVENT = "seed"
SLICE = 1_000_000

# With boards, a player is on ten of them.
SEED = """
SET LOCAL synchronous_commit = off;
SELECT setseed(%(seed)s);
WITH made AS MATERIALIZED (
    SELECT 'player-' || lpad((CASE WHEN %(boards)s = 0 THEN n ELSE n / 10 END)::text, 9, '0') AS player,
           coalesce('track-' || n::bigint * 7919 %% nullif(%(boards)s, 0), 'main') AS board,
           timestamptz '2025-01-01Z' + n * interval '1 ms' AS at,
           CASE WHEN %(heap)s AND n %% 5 = 0 THEN 0
                ELSE ((random() + random() + random() + random()) / 4 * %(top)s)::bigint END AS score
    FROM generate_series(%(first)s, %(last)s) AS n
), entries AS (
    INSERT INTO scores_entry_{season} (season_id, epoch, kind, player_id, board_id, event_id, score, finished_at,
                                       time_sent, score_version, new_score, new_achieved_at, old_banned, new_banned)
    SELECT {season}, 1, 'result', player, board, %(event)s, score, at, true, 1, score, at, false, false FROM made
)
INSERT INTO scores_standing_{season}
    (season_id, player_id, board_id, epoch, score, achieved_at, nonzero, banned, score_version)
SELECT {season}, player, board, 1, score, at, score <> 0, false, 1 FROM made
UNION ALL
SELECT DISTINCT {season}, player, 'main', 0, NULL::bigint, NULL::timestamptz, false, false, 0
FROM made WHERE board <> 'main'
"""
RULES = {
    "policy": "sum",
    "max_score": TOP_SCORE,
    "tiers": [{"name": "gold", "max_rank": 100}, {"name": "silver", "top_percent": 10}],
}


def player(number):
    """16 bytes."""
    return f"player-{number:09d}"


def seed(name, players, *, heap=False, boards=0):
    """One result each, on a bell curve; with `heap`, a fifth of them on 0. It still needs its index built.

    With `boards`, `players` is the number of standings.
    """
    listed = [{"board_id": "track-*", **RULES}] if boards else None
    own = {"slug": name, "grace_seconds": 0, "public": True, "boards": listed}
    season = definitions.create(actor="benchmark", now=timezone.now(), **own, **RULES)
    return fill(season, players, heap=heap, boards=boards)


def fill(season, players, *, heap=False, boards=0):
    partitions.create(season.pk)
    BoardInUse.objects.bulk_create(
        BoardInUse(season=season, board_id=f"track-{n}", epoch=1, number=n + 1) for n in range(boards)
    )
    shape = {"heap": heap, "top": TOP_SCORE, "event": SEED_EVENT, "boards": boards}
    for first in range(0, players, SLICE):
        params = {"first": first, "last": min(first + SLICE, players) - 1, "seed": first / players}
        raw_sql.results(SEED.format(season=season.pk), params | shape)
    for table in ("scores_entry", "scores_standing"):
        raw_sql.results(f"VACUUM ANALYZE {table}_{season.pk}")
    return season


class Reference:
    """Ranks from a histogram of the seeded scores and from the results since, added up here."""

    def __init__(self, season):
        self.table = f"scores_entry_{season.pk}"
        counting = f"SELECT score, count(*) FROM {self.table} WHERE epoch = 1 GROUP BY score"
        self.histogram = Counter(dict(raw_sql.rows(counting)))
        self.totals = {}
        self.version = 1
        self.checked = 0

    def check(self, samples):
        """Each sample is (version, members). Later calls may not go back to an earlier version."""
        for version, members in sorted(samples, key=lambda sample: sample[0]):
            self._advance(version)
            self._load([member["player_id"] for member in members])
            for member in members:
                score = self.totals[member["player_id"]]
                rank = 1 + sum(count for other, count in self.histogram.items() if other > score)
                assert (member["score"], member["rank"]) == (score, rank), (version, member, score, rank)
                self.checked += 1

    def _advance(self, version):
        assert version >= self.version
        sent = f"SELECT player_id, score FROM {self.table} WHERE epoch > {self.version} AND epoch <= {version}"
        results, self.version = raw_sql.rows(sent), version
        self._load([player_id for player_id, _ in results])
        for player_id, score in results:
            self.histogram[self.totals[player_id]] -= 1
            self.totals[player_id] += score
            self.histogram[self.totals[player_id]] += 1

    def _load(self, players):
        seeded = f"SELECT player_id, score FROM {self.table} WHERE event_id = %(event)s AND player_id = ANY (%(ids)s)"
        if missing := [player_id for player_id in players if player_id not in self.totals]:
            self.totals.update(raw_sql.rows(seeded, {"event": SEED_EVENT, "ids": raw_sql.text_array(missing)}))
