-- The age of the oldest entry in these epochs. It takes one primary key look-up, however long the ledger is.
SELECT extract(epoch FROM clock_timestamp() - recorded_at)::float8 FROM scores_entry
WHERE season_id = %(season)s AND epoch > %(after)s AND epoch <= %(through)s
ORDER BY epoch, id LIMIT 1
