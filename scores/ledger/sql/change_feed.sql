-- The entries after a mark, as scores.feed.Change. Only sealed epochs: nothing can be added to them, so nothing is missed.
SELECT e.id, e.player_id, CASE WHEN NOT old_banned THEN old_score END, CASE WHEN NOT new_banned THEN new_score END,
       e.score_version, e.event_id, e.epoch,
       (SELECT sealed_at FROM seasons_epoch WHERE season_id = %(season)s AND number >= e.epoch ORDER BY number LIMIT 1),
       e.kind, e.new_achieved_at, e.new_region, e.correction_id
FROM scores_entry e
WHERE e.season_id = %(season)s AND (e.epoch, e.id) > (%(epoch)s, %(id)s) AND e.epoch <= %(sealed)s
ORDER BY e.epoch, e.id LIMIT %(limit)s
