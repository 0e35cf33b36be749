-- The entries after a mark, as change_feed.Change. Nothing can be added to a sealed epoch, so no entry is missed.
SELECT e.id, e.player_id, e.score_version, e.event_id, e.epoch AS leaderboard_version, e.kind, e.correction_id,
       CASE WHEN NOT old_banned THEN old_score END AS old_score, CASE WHEN NOT new_banned THEN new_score END AS new_score,
       (SELECT sealed_at FROM seasons_epoch WHERE season_id = %(season)s AND number >= e.epoch ORDER BY number LIMIT 1)
       AS committed_at, e.new_achieved_at AS achieved_at, e.new_region AS region, e.board_id,
       CASE WHEN NOT new_banned THEN new_tiebreakers END AS tiebreakers,
       CASE WHEN e.kind = 'set_division' THEN e.metadata->>'division' END AS division
FROM scores_entry e
WHERE e.season_id = %(season)s AND (e.epoch, e.id) > (%(epoch)s, %(id)s) AND e.epoch <= %(sealed)s
ORDER BY e.epoch, e.id LIMIT %(limit)s
