INSERT INTO scores_standing_{season} (season_id, {columns})
SELECT {season}, {values} FROM jsonb_array_elements(%({rows})s::jsonb) AS r
