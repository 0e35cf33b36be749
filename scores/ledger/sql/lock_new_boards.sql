SELECT pg_advisory_xact_lock(%(space)s, {season});
-- 1. The boards that another writer has added meanwhile.
SELECT board_id FROM seasons_boardinuse WHERE season_id = {season} AND board_id = ANY (%(boards)s::text[]);
-- 2. How many boards the season has.
SELECT number FROM seasons_boardinuse WHERE season_id = {season} ORDER BY epoch DESC, number DESC LIMIT 1
