-- For a season with boards, once the players are locked. LIMIT keeps each look-up on its index.
-- 1. The standings that are asked for.
SELECT {columns} FROM unnest(%(key_players)s::text[], %(key_boards)s::text[]) AS k (player, board), LATERAL (
    SELECT * FROM scores_standing_{season} WHERE player_id = k.player AND board_id = k.board LIMIT 1
) AS s;
-- 2. Each player's region and ban, on which all their standings agree.
SELECT player, region, banned FROM unnest(%(players)s::text[]) AS player, LATERAL (
    SELECT region, banned FROM scores_standing_{season} WHERE player_id = player AND epoch > 0 LIMIT 1
) AS s;
-- 3. Those of the boards that have entries.
SELECT board FROM unnest(%(boards)s::text[]) AS board, LATERAL (
    SELECT FROM seasons_boardinuse WHERE season_id = {season} AND board_id = board LIMIT 1
) AS b;
