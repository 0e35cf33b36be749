-- The players of {{source}} who are on the board, numbered in the world and in their region, with their tier.
SELECT position, rank, player_id, score, achieved_at, region, {tier} AS tier, region_position, region_rank
FROM (
    SELECT *, row_number() OVER (ORDER BY {order}) AS position, rank() OVER (ORDER BY {ties}) AS rank
    FROM (
        SELECT player_id, score, achieved_at, region,
               CASE WHEN %(regional)s THEN row_number() OVER (PARTITION BY region ORDER BY {order}) END AS region_position,
               CASE WHEN %(regional)s THEN rank() OVER (PARTITION BY region ORDER BY {ties}) END AS region_rank
        FROM ({source}) AS standings WHERE score IS NOT NULL AND NOT banned
    ) AS regional
) AS ranked
