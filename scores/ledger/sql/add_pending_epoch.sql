-- Tells the scheduler of the work. Writers that cannot see each other's row each add one, so none waits for another.
INSERT INTO seasons_pendingepoch (season_id, epoch, written_at)
SELECT {season}, %(epoch)s, clock_timestamp()
WHERE NOT EXISTS (SELECT FROM seasons_pendingepoch WHERE season_id = {season} AND epoch = %(epoch)s)
