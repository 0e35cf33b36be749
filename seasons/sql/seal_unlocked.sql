-- seal.sql for many seasons. It leaves out each whose lock is taken, or whose open epoch is not the expected one.
SET LOCAL lock_timeout = '50ms';
WITH locked AS MATERIALIZED (
    SELECT id, expected FROM unnest(%(seasons)s::int[], %(expected)s::bigint[]) AS wanted (id, expected)
    WHERE pg_try_advisory_xact_lock(%(locks)s, id)
), sealed AS (
    UPDATE seasons_season AS season SET open_epoch = open_epoch + 1 FROM locked
    WHERE season.id = locked.id AND season.id = ANY (%(seasons)s::int[]) AND open_epoch = expected
    RETURNING season.id, expected
)
INSERT INTO seasons_epoch (season_id, number, sealed_at)
SELECT id, expected, clock_timestamp() FROM sealed
RETURNING season_id, sealed_at
