SELECT player, move FROM unnest(%(players)s::text[]) AS player, LATERAL (
    SELECT move FROM {table} WHERE player_id = player AND board_id = %(board)s LIMIT 1
) AS line
