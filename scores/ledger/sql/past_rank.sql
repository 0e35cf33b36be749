-- How many entries up to a version took their player from each place to each other one: null is off the board, and
-- the others are relative to one standing. Adding these up needs no sort and no memory. past_ranks.py has the places.
SELECT {old}, {new}, count(*) FROM scores_entry
WHERE season_id = %(season)s AND epoch <= %(version)s AND {on_board}
GROUP BY 1, 2
