-- Splits the text into words.
-- The planner cannot tell how many words begin with a prefix, so it is kept from reading whole tables.
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
SET LOCAL work_mem = '32MB';
SELECT rankbook_words(%(text)s)
