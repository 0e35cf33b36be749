-- Those of the players who have had a counted result on a period's board.
SELECT player FROM unnest(%(players)s::text[]) AS player, LATERAL (
    SELECT FROM scores_standing
    WHERE season_id = %(season)s AND player_id = player AND board_id = %(board)s AND score_version > 0 LIMIT 1
) AS played
