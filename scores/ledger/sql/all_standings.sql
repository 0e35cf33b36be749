-- The players' standings on every board.
SELECT {columns} FROM scores_standing_{season}
WHERE lane = {lane} AND player_id = ANY (%(players)s::text[]) AND epoch > 0 LIMIT {limit}
