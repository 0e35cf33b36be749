-- Follows insert_standings.sql. Unlike UPDATE ... FROM, it goes by the index whatever the statistics say.
ON CONFLICT (player_id) DO UPDATE SET
    (epoch, score, achieved_at, event_id, nonzero, region, banned, score_version, correction_id) = (
        excluded.epoch, excluded.score, excluded.achieved_at, excluded.event_id, excluded.nonzero, excluded.region,
        excluded.banned, excluded.score_version, excluded.correction_id)
