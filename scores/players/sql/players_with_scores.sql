SELECT season_id, player_id FROM scores_standing
WHERE season_id = ANY ('{{{live}}}') AND player_id = ANY (%(players)s::text[]) AND score IS NOT NULL AND NOT banned;
