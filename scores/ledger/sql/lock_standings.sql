-- 1. Lock the players, in the order in which every writer locks them. The row on `main` stands for all their boards.
SELECT {columns} FROM scores_standing_{season} WHERE player_id = ANY (%(players)s::text[]) AND board_id = 'main'
ORDER BY player_id FOR UPDATE;
-- 2. Their profiles' regions.
SELECT player_id, region FROM scores_profile WHERE player_id = ANY (%(players)s::text[]) AND region IS NOT NULL;
