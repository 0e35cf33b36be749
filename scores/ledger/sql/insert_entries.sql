-- Each element is a NewEntry of inserts.py. Ids follow the order of the array.
INSERT INTO scores_entry_{season} (season_id, epoch, {columns})
SELECT {season}, %(epoch)s, {values} FROM jsonb_array_elements(%(entries)s::jsonb) AS r
