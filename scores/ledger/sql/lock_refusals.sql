-- One writer at a time for each quota, so that two cannot both take its last row. The array is sorted.
SELECT set_config('lock_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '10s', true);
SELECT pg_advisory_xact_lock(%(space)s, stripe) FROM unnest(%(stripes)s::int[]) AS stripe;
-- 1. How many rows each quota has.
SELECT quota, count(*) FROM scores_refusal WHERE quota = ANY (%(quotas)s::text[]) GROUP BY quota;
-- 2. The rows that may be repeated, locked so that they do not expire meanwhile.
SELECT quota, fingerprint, id, count, offsets::text FROM scores_refusal
WHERE (quota, fingerprint) IN (SELECT * FROM unnest(%(quotas)s::text[], %(fingerprints)s::text[])) FOR UPDATE;
-- 3. The messages that have a row of their own.
SELECT source FROM scores_refusal WHERE source = ANY (%(sources)s::text[])
