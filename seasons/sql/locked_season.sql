-- The columns of seasons.locks.Terms.
SELECT id, slug, open_epoch, "order", policy, min_score, max_score, starts_at, coalesce(cutoff_at, ends_at),
       grace_seconds, high_water, late_policy, next_slug, series_id, archived_at
FROM seasons_season WHERE id = %(season)s
