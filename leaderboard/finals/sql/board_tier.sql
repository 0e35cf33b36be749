-- A row's tier, where each board has its own. `tiers` has them by board or pattern, and `totals` each board's size.
CASE WHEN %(tiers)s::jsonb ? listed_as THEN (
    SELECT name FROM ROWS FROM (
        jsonb_to_recordset(%(tiers)s::jsonb -> listed_as) AS (name text, max_rank bigint, top_percent numeric, score bigint)
    ) WITH ORDINALITY AS t (name, max_rank, top_percent, needed, place)
    WHERE coalesce(rank <= max_rank, true) AND coalesce(score * sign0 <= needed * sign0, true)
      AND coalesce(rank * 100 <= top_percent * (%(totals)s::jsonb ->> board_id)::bigint, true)
    ORDER BY place LIMIT 1
) END
