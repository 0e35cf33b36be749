-- The distinct periods that pending players wait for, with one step in the index for each.
WITH RECURSIVE awaited (id) AS (
    SELECT 0::bigint
    UNION ALL
    SELECT (
        SELECT min(previous_season_id) FROM leaderboard_seat
        WHERE season_id = %(season)s AND version IS NULL AND previous_season_id > awaited.id
    ) FROM awaited WHERE id IS NOT NULL
)
SELECT id FROM awaited WHERE id > 0
