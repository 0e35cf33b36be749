-- Numbers that were skipped after a restore have no row, and date from the seal that skipped them.
SELECT sealed_at FROM seasons_epoch WHERE season_id = %(season)s AND number >= %(version)s ORDER BY number LIMIT 1
