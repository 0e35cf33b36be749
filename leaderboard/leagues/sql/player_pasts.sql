-- For each player: their seat in the last earlier period that has one, and their newest set_division if no seat has
-- used it or a later one. A set_division holds from the period in which it was made.
SELECT player, last.season_id, last.division, told.id, told.division
FROM unnest(%(players)s::text[]) AS player
LEFT JOIN LATERAL (
    SELECT season_id, division FROM leaderboard_seat
    WHERE player_id = player AND season_id < %(season)s AND (season_id = ANY (%(periods)s::bigint[])) IS TRUE
    ORDER BY season_id DESC LIMIT 1
) AS last ON true
LEFT JOIN LATERAL (
    SELECT id, params->>'division' AS division FROM scores_correction c
    WHERE kind = 'set_division' AND player_id = player
      AND (season_id <= %(season)s AND season_id = ANY (%(periods)s::bigint[])) IS TRUE
      AND NOT EXISTS (
          SELECT FROM leaderboard_seat
          WHERE player_id = player AND (season_id = ANY (%(periods)s::bigint[]) AND correction_id >= c.id) IS TRUE OFFSET 0
      )
    ORDER BY id DESC LIMIT 1
) AS told ON true
