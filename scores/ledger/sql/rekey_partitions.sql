-- Gives partitions from before there were boards the keys of create_partitions.sql.
SET LOCAL lock_timeout = '10s';
ALTER TABLE scores_standing_{season}
    DROP CONSTRAINT scores_standing_{season}_pkey, ADD PRIMARY KEY (player_id, board_id, lane);
ALTER TABLE scores_entry_{season}
    DROP CONSTRAINT scores_entry_{season}_pkey, ADD PRIMARY KEY (epoch, id, lane),
    DROP CONSTRAINT scores_entry_{season}_player_id_event_id_key, ADD UNIQUE (player_id, board_id, event_id, lane)
