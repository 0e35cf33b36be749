-- Each of the players' standings as its last entry left it.
SELECT DISTINCT ON (player_id, board_id) player_id, board_id, new_score AS score, new_tiebreakers AS tiebreakers,
       new_achieved_at AS achieved_at, new_region AS region, new_banned AS banned
FROM scores_entry WHERE season_id = %(season)s AND player_id = ANY (%(players)s::text[])
ORDER BY player_id, board_id, id DESC
