-- Those of the players whom another transaction has locked.
SELECT player_id FROM scores_standing_{season}
WHERE lane = {lane} AND player_id = ANY (%(players)s::text[]) AND board_id = 'main'
EXCEPT SELECT * FROM (
    SELECT player_id FROM scores_standing_{season}
    WHERE lane = {lane} AND player_id = ANY (%(players)s::text[]) AND board_id = 'main' FOR UPDATE SKIP LOCKED
) AS free
