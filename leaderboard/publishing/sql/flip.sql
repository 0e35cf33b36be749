-- Makes a new version of the same namespace current, by compare-and-set.
UPDATE leaderboard_publication SET sequence = %(sequence)s, version = %(version)s, digest = %(digest)s
WHERE season_id = %(season)s AND sequence = %(old_sequence)s AND digest = %(old_digest)s
RETURNING season_id
