SELECT name, (SELECT coalesce(max(number) + 1, 0) FROM leaderboard_seat WHERE season_id = %(season)s AND division = name)
FROM unnest(%(names)s::text[]) WITH ORDINALITY AS d (name, place) ORDER BY place
