-- Which periods of a series have each of these results, by its place in the arrays, and whether it counted.
WITH sent AS (
    SELECT player, board, event, finished_at, place - 1 AS place
    FROM unnest(%(players)s::text[], %(boards)s::text[], %(events)s::text[], %(times)s::timestamptz[])
        WITH ORDINALITY AS k (player, board, event, finished_at, place)
)
SELECT place, e.season_id, true
FROM sent JOIN scores_entry e
    ON (e.player_id, e.board_id, e.event_id, e.finished_at) = (player, board, event, sent.finished_at)
WHERE e.season_id = ANY (%(periods)s::bigint[])
UNION ALL
SELECT place, l.season_id, l.state IN ('accepted', 'forwarded')
FROM sent JOIN scores_lateresult l ON (l.player_id, l.board_id, l.event_id) = (player, board, event)
    JOIN seasons_season s ON s.id = l.season_id
WHERE s.series_id = %(series)s AND s.id <> %(without)s AND (l.result->>'finished_at')::timestamptz = sent.finished_at
