-- Gives a pending epoch to a season whose unpublished entries have none, as those that an older release wrote do.
INSERT INTO seasons_pendingepoch (season_id, epoch, written_at)
SELECT {season}, newest.epoch, oldest.recorded_at
FROM (SELECT epoch FROM scores_entry WHERE season_id = {season} ORDER BY epoch DESC LIMIT 1) AS newest, (
    SELECT recorded_at FROM scores_entry
    WHERE season_id = {season} AND epoch > coalesce(
        (SELECT version FROM leaderboard_publication WHERE season_id = {season}),
        (SELECT high_water FROM seasons_season WHERE id = {season} AND state = 'final'),
        0)
    ORDER BY epoch, id LIMIT 1
) AS oldest
WHERE NOT EXISTS (
    SELECT FROM seasons_pendingepoch WHERE season_id = {season} AND epoch = newest.epoch AND written_at IS NOT NULL
)
