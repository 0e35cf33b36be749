-- The entries that duplicates.py compares a batch with. A writer runs this after it has locked the players, so that a
-- copy that was being written has committed. LIMIT keeps each look-up on the index.
SELECT e.*
FROM unnest(%(players)s::text[], %(boards)s::text[], %(events)s::text[]) AS k (player, board, event), LATERAL (
    SELECT {columns} FROM scores_entry_{season}
    WHERE lane = {lane} AND player_id = k.player AND board_id = k.board AND event_id = k.event LIMIT 1
) AS e
