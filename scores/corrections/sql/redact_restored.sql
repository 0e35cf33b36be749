-- A result that came after the player's last erasure keeps its metadata.
UPDATE scores_entry e SET metadata = NULL
FROM scores_globalcorrection erasure
WHERE e.season_id = %(season)s AND e.kind = 'result' AND e.metadata IS NOT NULL AND e.player_id = erasure.player_id
  AND erasure.kind = 'erase' AND e.recorded_at <= coalesce(erasure.finished_at, 'infinity')
