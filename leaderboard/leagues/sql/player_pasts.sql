-- For each player: their seat in the last earlier period that has one, and their newest set_division if no seat has
-- used it. A set_division holds from the period and the version in which it was made.
SELECT player, last.season_id, last.division, told.id, told.season_id, told.division
FROM unnest(%(players)s::text[]) AS player
LEFT JOIN LATERAL (
    SELECT season_id, division FROM leaderboard_seat
    WHERE player_id = player AND season_id < %(season)s AND (season_id = ANY (%(periods)s::bigint[])) IS TRUE
    ORDER BY season_id DESC LIMIT 1
) AS last ON true
LEFT JOIN LATERAL (
    SELECT * FROM (
        SELECT id, season_id, params->>'division' AS division FROM scores_correction
        WHERE kind = 'set_division' AND player_id = player
          AND (season_id <= %(season)s AND season_id = ANY (%(periods)s::bigint[])) IS TRUE
          AND (season_id = %(season)s AND epoch > %(version)s::bigint) IS NOT TRUE
        ORDER BY id DESC LIMIT 1
    ) AS newest
    WHERE NOT EXISTS (SELECT FROM leaderboard_seat WHERE player_id = player AND correction_id = newest.id OFFSET 0)
) AS told ON true
