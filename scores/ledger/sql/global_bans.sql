-- Those of the players whose newest global ban or unban is a ban, with what an entry keeps of it.
SELECT player_id, jsonb_build_object(
    'everywhere', true, 'reason', reason, 'evidence', evidence, 'requested_by', requested_by,
    'approved_by', approved_by, 'actor', actor
)::text
FROM (
    SELECT DISTINCT ON (player_id) * FROM scores_globalcorrection
    WHERE player_id = ANY (%(players)s::text[]) AND kind <> 'erase' ORDER BY player_id, id DESC
) AS newest WHERE kind = 'ban'
