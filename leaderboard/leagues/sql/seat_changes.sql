-- The field of each player who became pending, or was seated, after one version and up to another.
SELECT textsend(%(seat)s || player_id),
       textsend(CASE WHEN first_epoch <= %(after)s THEN concat(E'\t\t', pending_from) ELSE '' END),
       textsend(CASE WHEN version <= %(version)s THEN concat(division, E'\t', number, E'\t', previous_division)
                     ELSE concat(E'\t\t', pending_from) END)
FROM (
    SELECT * FROM leaderboard_seat WHERE season_id = %(season)s AND version > %(after)s AND version <= %(version)s
    UNION ALL
    SELECT * FROM leaderboard_seat
    WHERE season_id = %(season)s AND first_epoch > %(after)s AND first_epoch <= %(version)s
      AND (version IS NULL OR version > first_epoch) AND coalesce(version > %(version)s, true)
) AS changed
ORDER BY player_id
