-- The players that one revision changed on a board: changes of score first, and among those the best score first.
SELECT count(*) OVER (), player_id, old_score, new_score, old_tier, new_tier,
       old_tiebreakers IS DISTINCT FROM new_tiebreakers, nullif(new_move, old_move)
FROM leaderboard_finalchange
WHERE season_id = %(season)s AND board_id = %(board)s AND revision = %(revision)s
ORDER BY old_score IS NOT DISTINCT FROM new_score, least(%(sign)s * old_score, %(sign)s * new_score), player_id
LIMIT %(limit)s
