-- The fields of seasons.locks.LockedSeason.
SELECT {columns} FROM (SELECT *, coalesce(cutoff_at, ends_at) AS cutoff FROM seasons_season WHERE id = %(season)s) AS s
