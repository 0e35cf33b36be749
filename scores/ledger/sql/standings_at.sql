-- The standings table at a version. A row that has changed since comes from the old standing in the next entry.
-- The join is on the lane, so Citus reads a lane's two tables in one snapshot.
SELECT player_id, board_id,
       CASE WHEN changed THEN old_score ELSE score END AS score,
       CASE WHEN changed THEN old_tiebreakers ELSE tiebreakers END AS tiebreakers,
       CASE WHEN changed THEN old_achieved_at ELSE achieved_at END AS achieved_at,
       CASE WHEN changed THEN old_region ELSE region END AS region, coalesce(old_banned, banned) AS banned
FROM scores_standing LEFT JOIN (
    SELECT DISTINCT ON (player_id, board_id, lane) player_id, board_id, lane, true AS changed,
           old_score, old_tiebreakers, old_achieved_at, old_region, old_banned
    FROM scores_entry WHERE season_id = %(season)s AND epoch > %(version)s ORDER BY player_id, board_id, lane, id
) AS later USING (player_id, board_id, lane)
WHERE season_id = %(season)s
