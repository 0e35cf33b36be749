-- The result that brought each of these standings to the score_version that it has now.
SELECT {columns} FROM unnest(%(players)s::text[], %(boards)s::text[]) AS k (player, board), LATERAL (
    SELECT e.* FROM scores_standing_{season} s JOIN scores_entry_{season} e USING (player_id, board_id, score_version)
    WHERE s.lane = {lane} AND e.lane = {lane} AND player_id = k.player AND board_id = k.board AND e.kind = 'result'
    LIMIT 1
) AS setters
