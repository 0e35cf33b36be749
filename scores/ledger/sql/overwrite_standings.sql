-- Unlike UPDATE ... FROM, it goes by the index whatever the statistics say.
-- The key is named, as a partition from before there were boards has other columns in it.
INSERT INTO scores_standing_{season} (season_id, {columns}) SELECT {season}, {values}
ON CONFLICT ON CONSTRAINT scores_standing_{season}_pkey DO UPDATE SET
    (epoch, score, tiebreakers, achieved_at, event_id, nonzero, region, banned, score_version, correction_id) = (
        excluded.epoch, excluded.score, excluded.tiebreakers, excluded.achieved_at, excluded.event_id, excluded.nonzero,
        excluded.region, excluded.banned, excluded.score_version, excluded.correction_id)
