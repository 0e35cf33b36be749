-- Every standing at a version, worked out from what was sent and corrected alone. It reads neither the standings
-- table nor an entry's before and after, and shares nothing with scores/rules.py, so it can check them all.
-- Comparisons of parameters are folded away before planning.
WITH corrections AS MATERIALIZED (
    SELECT id, kind, player_id, correction_id, region, metadata FROM scores_entry
    WHERE season_id = %(season)s AND epoch <= %(version)s AND kind NOT IN ('result', 'region')
      AND (%(everyone)s OR player_id = ANY (%(players)s::text[]))
), corrected AS (
    SELECT player_id,
           max(id) FILTER (WHERE kind = 'set_score') AS reset_id,
           (array_agg(kind = 'ban' ORDER BY id DESC) FILTER (WHERE kind IN ('ban', 'unban')))[1] AS banned,
           (array_agg(region ORDER BY id DESC) FILTER (WHERE kind = 'set_region'))[1] AS region,
           (array_agg(correction_id ORDER BY id DESC) FILTER (WHERE kind IN ('revoke', 'set_score')))[1] AS correction_id
    FROM corrections GROUP BY player_id
), revoked AS (
    SELECT DISTINCT player_id, jsonb_array_elements_text(metadata->'event_ids') COLLATE "C" AS event_id
    FROM corrections WHERE kind = 'revoke'
), entries AS (
    SELECT e.player_id, e.epoch, e.score_version, e.region, coalesce(e.event_id, '') AS event_id, e.finished_at,
           CASE WHEN r.player_id IS NULL AND e.id >= coalesce(v.reset_id, 0) THEN e.score END AS score
    FROM scores_entry e
    LEFT JOIN corrected v USING (player_id)
    LEFT JOIN revoked r ON r.player_id = e.player_id AND r.event_id = e.event_id
    WHERE e.season_id = %(season)s AND e.epoch <= %(version)s
      AND (%(everyone)s OR e.player_id = ANY (%(players)s::text[]))
), folded AS (
    SELECT player_id, max(epoch) AS epoch, max(score_version) AS score_version, min(region) AS region,
           CASE WHEN %(policy)s = 'sum' THEN sum(score)::bigint
                WHEN %(policy)s = 'latest'
                    THEN (array_agg(score ORDER BY score IS NULL, finished_at DESC, event_id DESC))[1]
                WHEN %(order)s = 'desc' THEN max(score)
                ELSE min(score) END AS score,
           CASE WHEN %(policy)s = 'sum'
                    THEN coalesce(max(finished_at) FILTER (WHERE score <> 0), min(finished_at) FILTER (WHERE score = 0))
                WHEN %(policy)s = 'latest' THEN max(finished_at) FILTER (WHERE score IS NOT NULL)
                WHEN %(order)s = 'desc' THEN (array_agg(finished_at ORDER BY score DESC NULLS LAST, finished_at))[1]
                ELSE (array_agg(finished_at ORDER BY score, finished_at))[1] END AS achieved_at,
           CASE WHEN %(policy)s = 'latest'
                THEN (array_agg(event_id ORDER BY score IS NULL, finished_at DESC, event_id DESC))[1] END AS event_id,
           %(policy)s = 'sum' AND coalesce(bool_or(score <> 0), false) AS nonzero
    FROM entries GROUP BY player_id
)
SELECT player_id, f.epoch, f.score,
       CASE WHEN f.score IS NOT NULL THEN f.achieved_at END AS achieved_at,
       CASE WHEN f.score IS NOT NULL THEN f.event_id END AS event_id,
       f.nonzero, coalesce(v.region, f.region) AS region, coalesce(v.banned, false) AS banned,
       f.score_version, v.correction_id
FROM folded f LEFT JOIN corrected v USING (player_id)
