-- Those of the players whose standing another transaction has locked.
SELECT player_id FROM scores_standing_{season} WHERE player_id = ANY (%(players)s::text[])
EXCEPT SELECT * FROM (
    SELECT player_id FROM scores_standing_{season} WHERE player_id = ANY (%(players)s::text[]) FOR UPDATE SKIP LOCKED
) AS free
