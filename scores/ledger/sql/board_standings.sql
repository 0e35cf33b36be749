-- The standings that are asked for. LIMIT keeps each look-up on its index.
SELECT {columns} FROM unnest(%(players)s::text[], %(boards)s::text[]) AS k (player, board), LATERAL (
    SELECT * FROM scores_standing_{season} WHERE lane = {lane} AND player_id = k.player AND board_id = k.board LIMIT 1
) AS s
