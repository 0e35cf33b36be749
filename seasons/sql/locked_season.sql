-- The fields of seasons.locks.LockedSeason.
SELECT {columns} FROM (
    SELECT *, coalesce(cutoff_at, ends_at) AS cutoff, current_setting('lock_timeout') AS lock_timeout
    FROM seasons_season WHERE id = %(season)s
) AS s
