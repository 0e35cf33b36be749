-- Each player's region and ban, on which all their standings agree.
SELECT player, region, banned FROM unnest(%(players)s::text[]) AS player, LATERAL (
    SELECT region, banned FROM scores_standing_{season} WHERE lane = {lane} AND player_id = player AND epoch > 0 LIMIT 1
) AS s
