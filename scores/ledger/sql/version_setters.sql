-- The result that brought each of these players to the score_version that they have now.
SELECT {columns} FROM (
    SELECT e.*, (e.old_score, e.old_achieved_at) IS DISTINCT FROM (e.new_score, e.new_achieved_at) AS changed
    FROM scores_standing_{season} s JOIN scores_entry_{season} e USING (player_id, score_version)
    WHERE s.player_id = ANY (%(players)s::text[]) AND e.player_id = ANY (%(players)s::text[]) AND e.kind = 'result'
) AS setters
