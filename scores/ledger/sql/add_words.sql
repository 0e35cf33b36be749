-- Lets a search find players who are new to a season. OFFSET 0 keeps the look-up on its index.
INSERT INTO scores_searchwords
SELECT player, 'id', array_to_tsvector(rankbook_words(player)) FROM unnest(%(newcomers)s::text[]) AS player
WHERE NOT EXISTS (SELECT FROM scores_searchwords WHERE player_id = player AND source = 'id' OFFSET 0)
