-- The matches in order. MATERIALIZED makes it use the index of words, and not that of ids.
WITH matching AS MATERIALIZED (
    SELECT player_id FROM scores_searchwords
    WHERE words @@ %(query)s::tsquery AND (player_id > %(after)s AND player_id <> %(text)s) IS TRUE
)
SELECT DISTINCT player_id FROM matching ORDER BY player_id
