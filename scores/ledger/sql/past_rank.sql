-- How many players were on the board, ahead of a standing, and listed before it, at a version. Each entry takes its
-- player from one standing to the next, so summing (after - before) over the ledger needs no sort and no memory.
-- Each comparison is of the score and the tie-breakers, turned so that the better value is the smaller.
SELECT coalesce(sum(new_on::int - old_on::int), 0),
       coalesce(sum((new_on AND new_better)::int - (old_on AND old_better)::int), 0),
       coalesce(sum((new_on AND (new_better OR new_level))::int - (old_on AND (old_better OR old_level))::int), 0)
FROM (
    SELECT old_score IS NOT NULL AND NOT old_banned
               AND (%(region)s::text IS NULL OR old_region IS NOT DISTINCT FROM %(region)s) AS old_on,
           new_score IS NOT NULL AND NOT new_banned
               AND (%(region)s::text IS NULL OR new_region IS NOT DISTINCT FROM %(region)s) AS new_on,
           ({old}) < ({own}) AS old_better,
           ({new}) < ({own}) AS new_better,
           ({old}) = ({own}) AND ((%(timed)s AND old_achieved_at < %(at)s::timestamptz)
               OR ((NOT %(timed)s OR old_achieved_at = %(at)s::timestamptz) AND player_id < %(player)s)) AS old_level,
           ({new}) = ({own}) AND ((%(timed)s AND new_achieved_at < %(at)s::timestamptz)
               OR ((NOT %(timed)s OR new_achieved_at = %(at)s::timestamptz) AND player_id < %(player)s)) AS new_level
    FROM scores_entry WHERE season_id = %(season)s AND board_id = %(board)s AND epoch <= %(version)s
) AS moves
