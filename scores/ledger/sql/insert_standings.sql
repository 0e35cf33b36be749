INSERT INTO scores_standing_{season}
    (season_id, player_id, epoch, score, achieved_at, event_id, nonzero, region, banned, score_version, correction_id)
SELECT {season}, r->>0, (r->>1)::bigint, (r->>2)::bigint, (r->>3)::timestamptz, r->>4, (r->>5)::boolean, r->>6,
       (r->>7)::boolean, (r->>8)::bigint, r->>9
FROM jsonb_array_elements(%({rows})s::jsonb) AS r
