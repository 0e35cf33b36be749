-- Stores the token that Redis's heartbeat now has, and removes the pending epochs that it accounts for.
-- It does neither if another tick has stored a token meanwhile.
WITH stored AS (
    INSERT INTO leaderboard_heartbeattoken AS held (id, token) VALUES (1, %(new)s)
    ON CONFLICT (id) DO UPDATE SET token = excluded.token WHERE held.token = %(old)s
    RETURNING id
)
DELETE FROM seasons_pendingepoch WHERE id = ANY (%(ids)s::bigint[]) AND EXISTS (SELECT FROM stored)
