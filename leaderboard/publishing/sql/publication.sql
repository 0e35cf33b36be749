-- The fields of leaderboard.models.Publication, in their order.
SELECT season_id, sequence, namespace, version, digest, lost, rebuild_reason, building, audited_at
FROM leaderboard_publication WHERE season_id = %(season)s
