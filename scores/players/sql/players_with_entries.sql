-- An archived season has no standings. Each of its players is in its final, or was taken out by a correction,
-- unless they were banned on arrival. Then only the archive's files have them.
SELECT season_id, player_id FROM scores_standing
WHERE season_id = ANY ('{{{live}}}') AND player_id = ANY (%(players)s::text[]) AND epoch > 0;
SELECT season_id, player_id FROM scores_correction
WHERE season_id = ANY ('{{{archived}}}') AND player_id = ANY (%(players)s::text[]);
