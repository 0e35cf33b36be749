-- After the players are locked, so that a twin that was in flight has committed. LIMIT keeps each look-up on the index.
SELECT e.*
FROM unnest(%(event_players)s::text[], %(events)s::text[]) AS k (player, event), LATERAL (
    SELECT player_id, event_id, score, match_id, finished_at, time_sent, sent_version, new_score, score_version, epoch,
           (old_score, old_achieved_at) IS DISTINCT FROM (new_score, new_achieved_at), new_region
    FROM scores_entry_{season} WHERE player_id = k.player AND event_id = k.event LIMIT 1
) AS e;
SELECT result::text, reply::text FROM scores_lateresult
WHERE season_id = {season} AND player_id = ANY (%(players)s::text[]);
