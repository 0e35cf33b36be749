-- Those of the players who have had a counted result on a period's board.
SELECT player_id FROM scores_standing
WHERE season_id = %(season)s AND player_id = ANY (%(players)s::text[]) AND board_id = %(board)s AND score_version > 0
