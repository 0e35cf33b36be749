-- The metadata of the result behind each standing at a version. It is null where a set_score is behind it.
WITH {counted}
SELECT DISTINCT ON (player_id, board_id) player_id, board_id, CASE WHEN kind = 'result' THEN metadata END AS metadata
FROM entries WHERE score IS NOT NULL AND listed_as = ANY (%(shown)s::text[])
ORDER BY player_id, board_id, policy = 'sum' AND kind = 'set_score', {best}, finished_at DESC, event_id DESC
