-- What a tick starts from: the heartbeat's token, the pending epochs, and the other seasons that may have work.
-- The token comes first: a tick that removes pending epochs after it was read has also changed the token in Redis.
SELECT token FROM leaderboard_heartbeattoken;
SELECT season_id, id, epoch, extract(epoch FROM written_at)::float8 FROM seasons_pendingepoch;
SELECT id FROM seasons_season WHERE state = 'closing'
UNION ALL
SELECT season_id FROM leaderboard_publication WHERE rebuild_reason > ''
