-- The standings of {{source}} that are on a board, numbered in the world and in their region, with their tier.
-- Ranks ignore the frame, and the default one would make PostgreSQL look ahead for ties.
SELECT position, rank, player_id, score, achieved_at, region, {tier} AS tier, region_position, region_rank{more}
FROM (
    SELECT *, row_number() OVER ({board} ORDER BY {order} ROWS CURRENT ROW) AS position,
           rank() OVER ({board} ORDER BY {ties} ROWS CURRENT ROW) AS rank
    FROM (
        SELECT {columns},
               CASE WHEN %(regional)s THEN row_number() OVER ({area} ORDER BY {order} ROWS CURRENT ROW) END
                   AS region_position,
               CASE WHEN %(regional)s THEN rank() OVER ({area} ORDER BY {ties} ROWS CURRENT ROW) END AS region_rank
        FROM ({source}) AS standings WHERE score IS NOT NULL AND NOT banned
    ) AS regional
) AS ranked
