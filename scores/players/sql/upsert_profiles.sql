-- `sent` maps each player to the fields that were sent. A field that was not sent keeps its value.
WITH sent AS MATERIALIZED (SELECT %(sent)s::jsonb AS fields)
INSERT INTO scores_profile AS p (player_id, display_name, avatar_url, region, region_pending)
SELECT key, value->>'display_name', value->>'avatar_url', value->>'region', value->>'region' IS NOT NULL
FROM sent, jsonb_each(fields) ORDER BY key COLLATE "C"
ON CONFLICT (player_id) DO UPDATE SET (display_name, avatar_url, region, region_pending) = (
    SELECT merged.display_name, merged.avatar_url, merged.region,
           p.region_pending OR (merged.region IS NOT NULL AND merged.region IS DISTINCT FROM p.region)
    FROM sent, jsonb_populate_record(p, fields->p.player_id) AS merged)
RETURNING player_id, display_name, avatar_url, region, region_pending
