-- The field of each cohort that gained a player after one version and up to another. A division's seats are numbered
-- in the order of their versions, so these are one range of numbers.
SELECT textsend(%(cohort)s || division || '-' || (number / %(size)s + 1)),
       textsend(coalesce(string_agg(player_id, E'\t' ORDER BY number) FILTER (WHERE version <= %(after)s), '')),
       textsend(string_agg(player_id, E'\t' ORDER BY number))
FROM (
    SELECT division AS name, min(number) / %(size)s * %(size)s AS first, max(number) AS last FROM leaderboard_seat
    WHERE season_id = %(season)s AND version > %(after)s AND version <= %(version)s GROUP BY division
) AS grown, LATERAL (
    SELECT * FROM leaderboard_seat WHERE season_id = %(season)s AND division = name AND number BETWEEN first AND last
    OFFSET 0
) AS seats
GROUP BY division, number / %(size)s ORDER BY division, number / %(size)s
