-- Makes new versions of the same namespaces current, each by compare-and-set.
-- A row is the season, its old sequence and digest, and then its new sequence, version and digest.
UPDATE leaderboard_publication SET sequence = (r->>3)::bigint, version = (r->>4)::bigint, digest = r->>5
FROM jsonb_array_elements(%(rows)s::jsonb) AS r
WHERE season_id = ANY (%(seasons)s::bigint[])
  AND season_id = (r->>0)::bigint AND sequence = (r->>1)::bigint AND digest = r->>2
RETURNING season_id
