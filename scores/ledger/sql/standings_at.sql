-- The standings table at a version. A row that has changed since comes from the old standing in the next entry.
-- Both halves have the lane, so Citus reads them in one snapshot for each lane.
SELECT player_id, board_id, lane, score, tiebreakers, achieved_at, region, banned FROM scores_standing
WHERE season_id = %(season)s AND epoch <= %(version)s
UNION ALL (
    SELECT DISTINCT ON (player_id, board_id, lane)
           player_id, board_id, lane, old_score, old_tiebreakers, old_achieved_at, old_region, old_banned
    FROM scores_entry WHERE season_id = %(season)s AND epoch > %(version)s ORDER BY player_id, board_id, lane, id
)
