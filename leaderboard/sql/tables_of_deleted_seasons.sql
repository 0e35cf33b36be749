-- A season's own tables have its row's id in their names.
SELECT relname::text FROM pg_class
JOIN seasons_deletedid
    ON season_pk = substring(relname FROM '^(?:scores_entry|scores_standing|leaderboard_finalrow)_(\d{1,18})(?:_\d+)?$')::bigint
WHERE relkind = 'r' AND pg_table_is_visible(pg_class.oid)
LIMIT %(limit)s
