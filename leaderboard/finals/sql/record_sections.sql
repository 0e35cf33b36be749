INSERT INTO leaderboard_finalsection (season_id, revision, board_id, lines_before, total_players)
SELECT %(season)s, %(revision)s, board_id, sum(count(*)) OVER (ORDER BY {boards}) - count(*), count(*)
FROM {table} GROUP BY board_id
