-- Created apart and then attached, which does not block the other seasons' writers.
-- The indexes belong to the partitions, so they need not repeat the season.
-- Every unique key ends in `lane`, as Citus requires. It distributes a table when that is attached.
CREATE TABLE scores_entry_{season} (
    LIKE scores_entry INCLUDING DEFAULTS,
    PRIMARY KEY (epoch, id, lane),
    UNIQUE (player_id, board_id, event_id, lane)
);
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON scores_entry_{season} EXECUTE FUNCTION rankbook_refuse();
ALTER TABLE scores_entry ATTACH PARTITION scores_entry_{season} FOR VALUES IN ({season});

-- The spare room lets an update stay on its page and leave the index alone.
CREATE TABLE scores_standing_{season} (
    LIKE scores_standing INCLUDING DEFAULTS,
    PRIMARY KEY (player_id, board_id, lane)
) WITH (fillfactor = 85);
ALTER TABLE scores_standing ATTACH PARTITION scores_standing_{season} FOR VALUES IN ({season});
