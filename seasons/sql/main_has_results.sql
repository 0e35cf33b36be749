-- Whether anybody has had a score on the board `main`. The other boards have a row in seasons_boardinuse.
SELECT EXISTS (SELECT 1 FROM scores_standing WHERE season_id = %(season)s AND board_id = 'main' AND score_version > 0)
