-- Everything that happened to one player, as history.HistoryItem, in order of time.
SELECT * FROM (
    SELECT recorded_at AS at, 0 AS source, id, kind, event_id, match_id, score AS sent_score, finished_at,
           new_score AS score, new_achieved_at AS achieved_at, new_region AS region, new_banned AS banned, score_version,
           epoch AS leaderboard_version, correction_id, NULL AS code, NULL AS detail, metadata::text,
           NULL::bigint AS count, NULL::timestamptz AS last_at
    FROM scores_entry WHERE season_id = %(season)s AND player_id = %(player)s
    UNION ALL
    SELECT at, 1, id, 'refusal', event_id, NULL, score, finished_at, standing_score, NULL,
           NULL, NULL, NULL, NULL, NULL, code, detail, NULL, count, coalesce(repeated_at, at)
    FROM scores_refusal WHERE season_id = %(season)s AND player_id = %(player)s
    UNION ALL
    SELECT at, 2, id, reply->>'outcome', event_id, result->>'match_id', (result->>'score')::bigint,
           (result->>'finished_at')::timestamptz, standing_score, NULL, NULL, NULL, NULL, NULL, NULL,
           state, CASE WHEN state = 'forwarded' THEN 'Counted in ' || (reply->>'season_id') || '.' END, NULL,
           NULL, NULL
    FROM scores_lateresult WHERE season_id = %(season)s AND player_id = %(player)s
) AS everything
WHERE %(at)s::timestamptz IS NULL OR (at, source, id) {beyond} (%(at)s::timestamptz, %(source)s, %(id)s)
ORDER BY at {direction}, source {direction}, id {direction} LIMIT %(limit)s
