SELECT DISTINCT ON (player_id) player_id, new_score, new_achieved_at, new_region, new_banned FROM scores_entry
WHERE season_id = %(season)s AND player_id = ANY (%(players)s::text[]) ORDER BY player_id, id DESC
