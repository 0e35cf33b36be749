SELECT result::text, reply::text FROM scores_lateresult
WHERE season_id = {season} AND player_id = ANY (%(players)s::text[])
