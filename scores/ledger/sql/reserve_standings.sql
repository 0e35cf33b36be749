-- Empty rows, so that first-time players have something to lock.
INSERT INTO scores_standing_{season} (season_id, lane, player_id, epoch, nonzero, banned, score_version)
SELECT {season}, {lane}, player, 0, false, false, 0 FROM unnest(%(players)s::text[]) AS player
ORDER BY player COLLATE "C"
ON CONFLICT DO NOTHING
