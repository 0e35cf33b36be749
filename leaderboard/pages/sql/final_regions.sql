-- One step through the index for each region, rather than one for each player.
WITH RECURSIVE found (region) AS (
    SELECT min(region) FROM {table} WHERE region IS NOT NULL
    UNION ALL
    SELECT (SELECT min(region) FROM {table} WHERE region > found.region) FROM found WHERE region IS NOT NULL
)
SELECT region FROM found WHERE region IS NOT NULL LIMIT %(most)s
