-- Sets the transaction's limits, splits the text into words, and says whether it is exactly a player's id.
-- The planner cannot tell how many words begin with a prefix, so it is kept from reading whole tables.
SET LOCAL statement_timeout = %(milliseconds)s;
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
SELECT rankbook_words(%(text)s), EXISTS (SELECT FROM ({among}) AS among WHERE player_id = %(text)s)
