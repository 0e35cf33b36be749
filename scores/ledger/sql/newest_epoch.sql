-- The epoch of one season's newest entry.
SELECT epoch FROM scores_entry WHERE season_id = %(season)s ORDER BY epoch DESC LIMIT 1
