-- The table with the rows of each season's newest revision.
SELECT format('leaderboard_finalrow_%%s_%%s', season_id, max(revision)) FROM leaderboard_final
WHERE season_id = ANY (%(seasons)s::bigint[]) GROUP BY season_id
