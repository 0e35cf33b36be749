-- This scans a range of the index profile_by_name. PostgreSQL lowers both sides, so that they follow the same rules.
SET LOCAL statement_timeout = '1s';
SELECT player_id FROM scores_profile AS profile JOIN {table} AS ranked USING (player_id)
WHERE lower(display_name) COLLATE "C" >= lower(%(text)s)
  AND lower(display_name) COLLATE "C" < lower(%(text)s) || chr(1114111)
  AND {ranked} AND (%(region)s::text IS NULL OR ranked.region = %(region)s)
ORDER BY lower(display_name) COLLATE "C" LIMIT %(limit)s
