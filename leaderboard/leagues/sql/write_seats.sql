-- Each element is a player, their first epoch, version and number, a Placement, and `pending_from`.
INSERT INTO leaderboard_seat AS seat (
    season_id, player_id, first_epoch, version, number, division, previous_season_id, previous_division,
    previous_revision, previous_move, correction_id, pending_from
)
SELECT %(season)s, r->>0, (r->>1)::bigint, (r->>2)::bigint, (r->>3)::int, r->>4, (r->>5)::bigint, r->>6,
       (r->>7)::int, r->>8, (r->>9)::bigint, r->>10
FROM jsonb_array_elements(%(rows)s::jsonb) AS r
ON CONFLICT (player_id, season_id) DO UPDATE SET
    (version, number, division, previous_season_id, previous_division, previous_revision, previous_move, correction_id) = (
        excluded.version, excluded.number, excluded.division, excluded.previous_season_id, excluded.previous_division,
        excluded.previous_revision, excluded.previous_move, excluded.correction_id)
