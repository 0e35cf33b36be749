SELECT player_id, region FROM scores_profile WHERE player_id = ANY (%(players)s::text[]) AND region IS NOT NULL
