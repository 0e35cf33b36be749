-- The table's guard lets a transaction delete only rows that are older than the time which it has declared.
SELECT set_config('rankbook.refusals_expire_before', %(before)s, true);
DELETE FROM scores_refusal WHERE id = ANY (ARRAY(
    SELECT id FROM scores_refusal WHERE at < %(before)s AND coalesce(repeated_at, at) < %(before)s
    ORDER BY at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
))
RETURNING id
