-- Every standing at a version, worked out from what was sent and corrected alone. It reads neither the standings
-- table nor an entry's before and after, and shares nothing with scores/rules.py, so it can check them all.
-- With one board the rules are constants, and the cases that do not apply are folded away before planning.
WITH {counted}, players AS (
    SELECT player_id,
           (array_agg(kind = 'ban' ORDER BY id DESC) FILTER (WHERE kind IN ('ban', 'unban')))[1] AS banned,
           (array_agg(region ORDER BY id DESC) FILTER (WHERE kind = 'set_region'))[1] AS region
    FROM corrections GROUP BY player_id
), folded AS (
    SELECT player_id, board_id{lane}, max(epoch) AS epoch, max(score_version) AS score_version, min(region) AS region,
           CASE WHEN policy = 'sum' THEN sum(score)::bigint
                WHEN policy = 'latest' THEN (array_agg(score ORDER BY {latest}) FILTER (WHERE is_latest))[1]
                ELSE min(score * sign0) * sign0 END AS score,
           CASE WHEN policy = 'sum'
                    THEN coalesce(max(finished_at) FILTER (WHERE nonzero), min(finished_at) FILTER (WHERE NOT nonzero))
                WHEN policy = 'latest' THEN max(finished_at) FILTER (WHERE is_latest)
                ELSE (array_agg(finished_at ORDER BY {best}) FILTER (WHERE is_best))[1] END AS achieved_at,
           CASE WHEN width = 0 OR count(score) = 0 THEN NULL
                WHEN policy = 'sum' THEN (ARRAY[sum(tiebreakers[1]), sum(tiebreakers[2]), sum(tiebreakers[3]),
                                                sum(tiebreakers[4])])[1:width]::bigint[]
                WHEN policy = 'latest'
                    THEN (array_agg(tiebreakers::text ORDER BY {latest}) FILTER (WHERE is_latest))[1]::bigint[]
                ELSE (array_agg(tiebreakers::text ORDER BY {best}) FILTER (WHERE is_best))[1]::bigint[]
                END AS tiebreakers,
           CASE WHEN policy = 'latest'
                THEN (array_agg(event_id ORDER BY {latest}) FILTER (WHERE is_latest))[1] END AS event_id,
           policy = 'sum' AND coalesce(bool_or(nonzero), false) AS nonzero
    FROM (
        SELECT *, policy = 'best' AND score IS NOT NULL AS is_best, policy = 'latest' AND score IS NOT NULL AS is_latest,
               score <> 0 OR coalesce(0 <> ANY (tiebreakers), false) AS nonzero
        FROM entries
    ) AS e GROUP BY player_id, board_id{lane}, policy, sign0, width
)
SELECT player_id, board_id{lane}, f.epoch, f.score, f.achieved_at, f.tiebreakers, f.event_id, f.nonzero,
       coalesce(p.region, {region}) AS region, coalesce(p.banned, false) AS banned, f.score_version, v.correction_id
FROM folded f LEFT JOIN players p USING (player_id) LEFT JOIN corrected v USING (player_id, board_id)
