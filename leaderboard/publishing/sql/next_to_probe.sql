-- The indexed season after this one, or else the first.
SELECT coalesce(
    (SELECT min(season_id) FROM leaderboard_publication WHERE season_id > %(after)s),
    (SELECT min(season_id) FROM leaderboard_publication),
    0)
