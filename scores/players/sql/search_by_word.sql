-- Sorts the matches, and looks each up until the page is full. MATERIALIZED and OFFSET 0 fix that plan.
SET LOCAL work_mem = '32MB';
WITH matching AS MATERIALIZED (
    SELECT player_id FROM scores_searchwords
    WHERE words @@ %(query)s::tsquery AND (player_id > %(after)s AND player_id <> %(text)s) IS TRUE
)
SELECT DISTINCT ON (player_id) player_id FROM (SELECT player_id FROM matching ORDER BY player_id OFFSET 0) AS sorted
WHERE EXISTS (SELECT FROM ({among}) AS among WHERE among.player_id = sorted.player_id OFFSET 0)
ORDER BY player_id LIMIT %(limit)s
