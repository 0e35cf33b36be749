-- Locks the players, in the order in which every writer locks them. The row on `main` stands for all their boards.
SELECT {columns} FROM scores_standing_{season}
WHERE lane = {lane} AND player_id = ANY (%(players)s::text[]) AND board_id = 'main'
ORDER BY player_id FOR UPDATE
