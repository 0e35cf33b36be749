INSERT INTO leaderboard_finalchange (
    season_id, revision, board_id, player_id, old_score, old_tiebreakers, old_achieved_at, old_tier, old_move,
    new_score, new_tiebreakers, new_achieved_at, new_tier, new_move
)
SELECT %(season)s, %(revision)s, board_id, player_id, o.score, o.tiebreakers, o.achieved_at, o.tier, o.move,
       n.score, n.tiebreakers, n.achieved_at, n.tier, n.move
FROM {old} o FULL JOIN {new} n USING (player_id, board_id)
WHERE (o.score, o.tiebreakers, o.achieved_at, o.tier, o.move)
      IS DISTINCT FROM (n.score, n.tiebreakers, n.achieved_at, n.tier, n.move)
