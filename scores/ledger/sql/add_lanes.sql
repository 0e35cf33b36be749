-- Follows create_partitions.sql for a season with several lanes. The check refuses a writer that counts other lanes.
ALTER TABLE scores_standing_{season} ADD CONSTRAINT in_own_lane CHECK (lane = rankbook_lane(player_id, {lanes}));
CREATE TRIGGER holds_season BEFORE INSERT ON scores_entry_{season} EXECUTE FUNCTION rankbook_hold_season({season})
