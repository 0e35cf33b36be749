-- Players whose score, tie-breakers, tier or move on a board differ between two revisions: the first change's old
-- values against the last one's new.
SELECT player_id, old_score, old_achieved_at, old_tiebreakers::bigint[], new_score, new_achieved_at, new_tiebreakers::bigint[]
FROM (
    SELECT player_id,
           (array_agg(old_score ORDER BY revision))[1] AS old_score,
           (array_agg(old_tiebreakers::text ORDER BY revision))[1] AS old_tiebreakers,
           (array_agg(old_achieved_at ORDER BY revision))[1] AS old_achieved_at,
           (array_agg(old_tier ORDER BY revision))[1] AS old_tier,
           (array_agg(old_move ORDER BY revision))[1] AS old_move,
           (array_agg(new_move ORDER BY revision DESC))[1] AS new_move,
           (array_agg(new_score ORDER BY revision DESC))[1] AS new_score,
           (array_agg(new_tiebreakers::text ORDER BY revision DESC))[1] AS new_tiebreakers,
           (array_agg(new_achieved_at ORDER BY revision DESC))[1] AS new_achieved_at,
           (array_agg(new_tier ORDER BY revision DESC))[1] AS new_tier
    FROM leaderboard_finalchange
    WHERE season_id = %(season)s AND board_id = %(board)s AND revision > %(older)s AND revision <= %(newer)s
      AND player_id > %(after)s
    GROUP BY player_id
) AS net
WHERE (old_tier, old_move) IS DISTINCT FROM (new_tier, new_move)
   OR (NOT %(tiers_only)s AND (old_score, old_tiebreakers) IS DISTINCT FROM (new_score, new_tiebreakers))
ORDER BY player_id LIMIT %(limit)s
