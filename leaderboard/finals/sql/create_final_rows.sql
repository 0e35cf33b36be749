-- With the CHECK, ATTACH need not scan the table.
CREATE TABLE {table} (
    LIKE leaderboard_finalrow INCLUDING DEFAULTS, CHECK (season_id = %(season)s AND revision = %(revision)s)
)
