-- The epoch of each season's newest entry. The second condition spares the planner the other seasons' tables.
SELECT s.id, (
    SELECT epoch FROM scores_entry WHERE season_id = s.id AND season_id = ANY (%(seasons)s::bigint[])
    ORDER BY epoch DESC LIMIT 1
) FROM unnest(%(seasons)s::bigint[]) AS s (id)
