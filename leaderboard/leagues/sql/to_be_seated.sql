-- In the order of seating: the players whose first counted result lies in these epochs, and the pending ones whose
-- division may now be known. OFFSET 0 keeps the look-up of a seat on its index.
WITH first_results AS MATERIALIZED (
    SELECT player_id, min(epoch) AS first_epoch FROM scores_entry
    WHERE season_id = %(season)s AND epoch > %(after)s AND epoch <= %(version)s AND board_id = %(board)s
      AND score IS NOT NULL AND old_score IS NULL
    GROUP BY player_id
)
SELECT player_id, first_epoch FROM first_results e
WHERE NOT EXISTS (SELECT FROM leaderboard_seat s WHERE s.player_id = e.player_id AND s.season_id = %(season)s OFFSET 0)
UNION
SELECT player_id, first_epoch FROM leaderboard_seat
WHERE season_id = %(season)s AND version IS NULL AND previous_season_id = ANY (%(finished)s::bigint[])
UNION
SELECT s.player_id, first_epoch FROM scores_correction c, LATERAL (
    SELECT * FROM leaderboard_seat WHERE player_id = c.player_id AND season_id = %(season)s LIMIT 1
) AS s
WHERE c.season_id = %(season)s AND c.epoch > %(after)s AND c.epoch <= %(version)s AND c.kind = 'set_division'
  AND s.version IS NULL
ORDER BY first_epoch, player_id
