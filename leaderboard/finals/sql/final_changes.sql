-- Players whose score or tier differs between two revisions: the first change's old values against the last one's new.
SELECT * FROM (
    SELECT player_id,
           (array_agg(old_score ORDER BY revision))[1] AS old_score,
           (array_agg(old_achieved_at ORDER BY revision))[1] AS old_achieved_at,
           (array_agg(old_tier ORDER BY revision))[1] AS old_tier,
           (array_agg(new_score ORDER BY revision DESC))[1] AS new_score,
           (array_agg(new_achieved_at ORDER BY revision DESC))[1] AS new_achieved_at,
           (array_agg(new_tier ORDER BY revision DESC))[1] AS new_tier
    FROM leaderboard_finalchange
    WHERE season_id = %(season)s AND revision > %(older)s AND revision <= %(newer)s AND player_id > %(after)s
    GROUP BY player_id
) AS net
WHERE old_tier IS DISTINCT FROM new_tier OR (NOT %(tiers_only)s AND old_score IS DISTINCT FROM new_score)
ORDER BY player_id LIMIT %(limit)s
