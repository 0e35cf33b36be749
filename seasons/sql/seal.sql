-- Under the exclusive lock. Seals nothing unless the open epoch is still the expected one.
WITH sealed AS (
    UPDATE seasons_season SET open_epoch = greatest(open_epoch, %(at_least)s) + 1
    WHERE id = %(season)s AND open_epoch = coalesce(%(expected)s, open_epoch)
    RETURNING open_epoch - 1 AS number
)
INSERT INTO seasons_epoch (season_id, number, sealed_at)
SELECT %(season)s, number, clock_timestamp() FROM sealed
RETURNING number
