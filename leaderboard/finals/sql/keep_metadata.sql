-- A revision gets a row only where its metadata differs from what the earlier ones have.
INSERT INTO leaderboard_finalmetadata (season_id, revision, board_id, player_id, metadata)
SELECT %(season)s, %(revision)s, board_id, player_id, shown.metadata
FROM ({query}) AS shown LEFT JOIN (
    SELECT DISTINCT ON (player_id, board_id) player_id, board_id, metadata FROM leaderboard_finalmetadata
    WHERE season_id = %(season)s ORDER BY player_id, board_id, revision DESC
) AS earlier USING (player_id, board_id)
WHERE shown.metadata IS DISTINCT FROM earlier.metadata
