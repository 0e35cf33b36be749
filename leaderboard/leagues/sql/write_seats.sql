-- A player who already has a row is pending.
INSERT INTO leaderboard_seat (season_id, {columns}) SELECT %(season)s, {values}
ON CONFLICT (player_id, season_id) DO UPDATE SET
    (version, number, division, previous_season_id, previous_division, previous_revision, previous_move, correction_id) = (
        excluded.version, excluded.number, excluded.division, excluded.previous_season_id, excluded.previous_division,
        excluded.previous_revision, excluded.previous_move, excluded.correction_id)
