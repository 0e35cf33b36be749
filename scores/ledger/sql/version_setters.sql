-- The result that brought each of these players to the score_version that they have now.
SELECT e.player_id, e.event_id, e.score, e.match_id, e.finished_at, e.time_sent, e.sent_version, e.new_score,
       e.score_version, e.epoch, (e.old_score, e.old_achieved_at) IS DISTINCT FROM (e.new_score, e.new_achieved_at),
       e.new_region
FROM scores_standing_{season} s JOIN scores_entry_{season} e USING (player_id, score_version)
WHERE s.player_id = ANY (%(players)s::text[]) AND e.player_id = ANY (%(players)s::text[]) AND e.kind = 'result'
