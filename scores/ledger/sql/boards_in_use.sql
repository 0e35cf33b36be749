-- Those of the boards that have entries.
SELECT board FROM unnest(%(boards)s::text[]) AS board, LATERAL (
    SELECT FROM seasons_boardinuse WHERE season_id = {season} AND board_id = board LIMIT 1
) AS b
