-- The entries after a mark, as change_feed.Change. Nothing can be added to a sealed epoch, so no entry is missed.
WITH e AS MATERIALIZED (
    SELECT id, player_id, score_version, event_id, epoch AS leaderboard_version, kind, correction_id,
           CASE WHEN NOT old_banned THEN old_score END AS old_score,
           CASE WHEN NOT new_banned THEN new_score END AS new_score,
           new_achieved_at AS achieved_at, new_region AS region, board_id,
           CASE WHEN NOT new_banned THEN new_tiebreakers END AS tiebreakers,
           CASE WHEN kind = 'set_division' THEN metadata->>'division' END AS division
    FROM scores_entry
    WHERE season_id = %(season)s AND (epoch, id) > (%(epoch)s, %(id)s) AND epoch <= %(sealed)s
    ORDER BY epoch, id LIMIT %(limit)s
)
SELECT *, (
    SELECT sealed_at FROM seasons_epoch WHERE season_id = %(season)s AND number >= e.leaderboard_version
    ORDER BY number LIMIT 1
) AS committed_at
FROM e ORDER BY leaderboard_version, id
