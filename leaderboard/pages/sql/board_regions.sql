-- Those of a final's regions that have a player on one board.
SELECT asked FROM unnest(%(regions)s::text[]) AS asked,
LATERAL (SELECT 1 FROM {table} WHERE region = asked AND board_id = %(board)s LIMIT 1) AS anybody
