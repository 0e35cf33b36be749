-- The number of entries in an epoch, counted no further than the limit.
SELECT count(*)
FROM (SELECT 1 FROM scores_entry WHERE season_id = %(season)s AND epoch = %(epoch)s LIMIT %(limit)s) AS e
