-- Each row is a NewEntry of inserts.py. Ids follow the order of the rows.
INSERT INTO scores_entry_{season} (season_id, epoch, {columns})
SELECT {season}, %(epoch)s, {values}
