-- Whether a revision has a line of an erased player. `{table}` has the newest revision, and the first later change of a
-- standing says whether this revision had it.
WITH erased AS (
    SELECT player_id FROM scores_globalcorrection
    WHERE kind = 'erase' AND coalesce(finished_at >= %(cutoff)s, true)
), changed AS (
    SELECT DISTINCT ON (player_id, board_id) player_id, board_id, old_score
    FROM leaderboard_finalchange JOIN erased USING (player_id)
    WHERE season_id = %(season)s AND revision > %(revision)s ORDER BY player_id, board_id, revision
)
SELECT EXISTS (SELECT FROM changed WHERE old_score IS NOT NULL) OR EXISTS (
    SELECT 1 FROM {table} AS line JOIN erased USING (player_id)
    WHERE NOT EXISTS (SELECT FROM changed WHERE (player_id, board_id) = (line.player_id, line.board_id))
)
