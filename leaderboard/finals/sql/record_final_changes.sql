INSERT INTO leaderboard_finalchange
    (season_id, revision, player_id, old_score, old_achieved_at, old_tier, new_score, new_achieved_at, new_tier)
SELECT %(season)s, %(revision)s, player_id, o.score, o.achieved_at, o.tier, n.score, n.achieved_at, n.tier
FROM {old} o FULL JOIN {new} n USING (player_id)
WHERE (o.score, o.achieved_at, o.tier) IS DISTINCT FROM (n.score, n.achieved_at, n.tier)
