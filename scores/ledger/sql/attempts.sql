-- The event ids of each standing's results, oldest first.
SELECT board, player, ARRAY(
    SELECT event_id FROM scores_entry_{season}
    WHERE lane = {lane} AND player_id = k.player AND board_id = k.board AND kind = 'result' ORDER BY id LIMIT {most}
)
FROM unnest(%(players)s::text[], %(boards)s::text[]) AS k (player, board)
