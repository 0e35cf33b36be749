-- The table is filled and indexed before it becomes a partition. With the CHECK, ATTACH need not scan it.
-- For a plain season, the indexes leave out the board.
CREATE TABLE {table} (
    LIKE leaderboard_finalrow INCLUDING DEFAULTS, CHECK (season_id = %(season)s AND revision = %(revision)s)
);
INSERT INTO {table}
    (season_id, revision, position, rank, player_id, score, achieved_at, region, tier, region_position, region_rank{more})
SELECT %(season)s, %(revision)s, * FROM ({ranking}) AS ranking;
SET LOCAL maintenance_work_mem = '256MB';
ALTER TABLE {table} ADD PRIMARY KEY ({before}position), ADD UNIQUE (player_id{after});
CREATE UNIQUE INDEX ON {table} (region, {before}region_position) WHERE region IS NOT NULL;
CREATE TRIGGER never_refilled BEFORE INSERT OR TRUNCATE ON {table} EXECUTE FUNCTION rankbook_refuse();
ANALYZE {table} (board_id, position, player_id, region, region_position)
