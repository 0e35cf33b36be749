-- The table is filled before it is indexed. For a plain season, the indexes leave out the board.
INSERT INTO {table}
    (season_id, revision, position, rank, player_id, score, achieved_at, region, tier, region_position, region_rank{more})
SELECT %(season)s, %(revision)s, * FROM ({ranking}) AS ranking;
SET LOCAL maintenance_work_mem = '256MB';
ALTER TABLE {table} ADD CONSTRAINT {table}_pkey PRIMARY KEY ({before}position);
CREATE UNIQUE INDEX {table}_by_player ON {table} (player_id{after});
CREATE UNIQUE INDEX {table}_by_region ON {table} (region, {before}region_position) WHERE region IS NOT NULL;
ANALYZE {table} (board_id, position, player_id, region, region_position)
