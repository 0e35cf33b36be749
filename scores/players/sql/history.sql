-- Everything that happened to one player, as history.HistoryItem, in order of time.
WITH entry AS MATERIALIZED (
    -- What holds on every board has an entry on each. The one on `main` stands for them.
    SELECT * FROM scores_entry
    WHERE season_id = %(season)s AND player_id = %(player)s AND (board_id = 'main' OR kind <> ALL (%(player_wide)s))
)
SELECT * FROM (
    SELECT coalesce(inherited.at, recorded_at) AS at, 0 AS source, id, kind, event_id, match_id, score AS sent_score, finished_at,
           new_score AS score, new_achieved_at AS achieved_at, new_region AS region, new_banned AS banned, score_version,
           epoch AS leaderboard_version, correction_id, NULL AS code,
           CASE WHEN kind <> 'result' AND metadata @> '{{"everywhere": true}}' THEN 'In every season.'
                ELSE inherited.detail END AS detail, metadata::text,
           NULL::bigint AS count, NULL::timestamptz AS last_at,
           CASE WHEN kind <> ALL (%(player_wide)s) THEN board_id END AS board_id, tiebreakers AS sent_tiebreakers,
           new_tiebreakers AS tiebreakers
    FROM entry LEFT JOIN LATERAL (
        -- A ban that a period inherits is recorded with the player's first entry, but dates from its correction.
        SELECT made.created_at AS at, 'Banned from the whole series in ' || origin.slug || '.' AS detail
        FROM seasons_season AS origin JOIN scores_correction AS made ON made.season_id = origin.id
        WHERE entry.kind = 'ban' AND entry.correction_id IS NULL AND origin.slug = entry.metadata->>'season_id'
          AND made.player_id = entry.player_id AND made.kind = 'ban' AND made.params @> '{{"whole_series": true}}'
          AND made.created_at <= entry.recorded_at
        ORDER BY made.id DESC LIMIT 1
    ) AS inherited ON true
    UNION ALL
    SELECT at, 1, id, 'refusal', event_id, NULL, score, finished_at, standing_score, NULL,
           NULL, NULL, NULL, NULL, NULL, code, detail, NULL, count, coalesce(repeated_at, at), board_id, NULL, NULL
    FROM scores_refusal WHERE season_id = %(season)s AND player_id = %(player)s
    UNION ALL
    SELECT at, 2, id, reply->>'outcome', event_id, result->>'match_id', (result->>'score')::bigint,
           (result->>'finished_at')::timestamptz, standing_score, NULL, NULL, NULL, NULL, NULL, NULL,
           state, CASE WHEN state = 'forwarded' THEN 'Counted in ' || (reply->>'season_id') || '.' END, NULL,
           NULL, NULL, board_id, NULL, NULL
    FROM scores_lateresult WHERE season_id = %(season)s AND player_id = %(player)s
) AS everything
WHERE (%(at)s::timestamptz IS NULL OR (at, source, id) {beyond} (%(at)s::timestamptz, %(source)s, %(id)s))
  AND coalesce(board_id = %(board)s, true)
ORDER BY at {direction}, source {direction}, id {direction} LIMIT %(limit)s
