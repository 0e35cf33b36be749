-- One step down the partition's primary key, however long the ledger is.
SELECT extract(epoch FROM clock_timestamp() - recorded_at)::float8 FROM scores_entry
WHERE season_id = %(season)s AND epoch > %(after)s AND epoch <= %(through)s
ORDER BY epoch, id LIMIT 1
