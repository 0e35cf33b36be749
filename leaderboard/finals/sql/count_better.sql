-- For each score, how many of a board's rows are better: a binary search over positions, which needs no index on score.
WITH RECURSIVE search (place, score, low, high) AS (
    SELECT place, score, 0::bigint, %(total)s::bigint FROM unnest(%(scores)s::bigint[]) WITH ORDINALITY AS s (score, place)
    UNION ALL
    SELECT place, score, CASE WHEN better THEN middle ELSE low END, CASE WHEN better THEN high ELSE middle - 1 END
    FROM search, LATERAL (SELECT (low + high + 1) / 2 AS middle) AS m, LATERAL (
        SELECT r.score * %(sign)s < search.score * %(sign)s AS better FROM {table} r
        WHERE {board} AND {position} = middle LIMIT 1
    ) AS probe
    WHERE low < high
)
SELECT low FROM search WHERE low = high ORDER BY place
