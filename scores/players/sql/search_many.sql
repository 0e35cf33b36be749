-- Reads the players and their words in order of id, until the page is full. With so many matches, that is soon.
SET LOCAL enable_bitmapscan = off;
SELECT DISTINCT player_id FROM ({among}) AS among JOIN scores_searchwords AS known USING (player_id)
WHERE words @@ %(query)s::tsquery AND among.player_id > %(after)s AND known.player_id > %(after)s
  AND among.player_id <> %(text)s
ORDER BY player_id LIMIT %(limit)s
