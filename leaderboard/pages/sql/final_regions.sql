-- Lists a final's regions with a loose index scan: one look-up for each region, not one for each player.
WITH RECURSIVE found (region) AS (
    SELECT min(region) FROM {table} WHERE region IS NOT NULL
    UNION ALL
    SELECT (SELECT min(region) FROM {table} WHERE region > found.region) FROM found WHERE region IS NOT NULL
)
SELECT region FROM found WHERE region IS NOT NULL LIMIT %(most)s
