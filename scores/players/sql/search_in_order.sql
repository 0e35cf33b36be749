-- Reads the next few players in order of id. Gives how many it read, and those who match.
-- IS TRUE keeps the planner from asking the index of words again for each player.
WITH sample AS MATERIALIZED (
    {next_few} ORDER BY player_id LIMIT %(few)s
)
SELECT (SELECT count(*) FROM sample), ARRAY(
    SELECT player_id FROM sample WHERE player_id <> %(text)s AND EXISTS (
        SELECT FROM scores_searchwords AS known
        WHERE known.player_id = sample.player_id AND (words @@ %(query)s::tsquery) IS TRUE OFFSET 0
    ) ORDER BY player_id LIMIT %(limit)s
)
