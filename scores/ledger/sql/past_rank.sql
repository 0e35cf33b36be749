-- What the entries of some epochs added to the players on a board, to those better than a standing, and to those listed
-- before it. Each entry takes its player from one standing to the next, so this needs no sort and no memory.
-- With GROUP BY, the planner would expect a group for each entry, and use no parallel workers.
SELECT {sums} FROM scores_entry
WHERE season_id = %(season)s AND epoch > %(after)s AND epoch <= %(version)s AND {on_board}
