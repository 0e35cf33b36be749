-- The event ids of each standing's results, oldest first.
SELECT ARRAY(
    SELECT event_id FROM scores_entry_{season} WHERE player_id = k.player AND board_id = k.board AND kind = 'result'
    ORDER BY id LIMIT %(most)s
)
FROM unnest(%(players)s::text[], %(boards)s::text[]) WITH ORDINALITY AS k (player, board, place) ORDER BY place
