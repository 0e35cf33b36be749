INSERT INTO scores_standing_{season} (season_id, {columns}) SELECT {season}, {values}
