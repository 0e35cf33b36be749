-- The standings whose row is not what the temporary table `recomputed` says, as of a version.
-- A row that has changed since is checked through the old standing in its next entry.
WITH later AS MATERIALIZED (
    SELECT DISTINCT ON (player_id, board_id)
           player_id, board_id, old_score, old_tiebreakers, old_achieved_at, old_region, old_banned
    FROM scores_entry WHERE season_id = %(season)s AND epoch > %(version)s ORDER BY player_id, board_id, id
), kept AS (
    SELECT * FROM scores_standing WHERE season_id = %(season)s
)
SELECT board_id, player_id
FROM recomputed t FULL JOIN kept s USING (player_id, board_id) LEFT JOIN later l USING (player_id, board_id)
WHERE CASE WHEN l.player_id IS NOT NULL THEN
    s.player_id IS NULL OR s.epoch <= %(version)s
    OR (l.old_score, l.old_tiebreakers, l.old_achieved_at, l.old_region, l.old_banned)
       IS DISTINCT FROM (t.score, t.tiebreakers, t.achieved_at, t.region, coalesce(t.banned, false))
ELSE
    (s.epoch, s.score, s.tiebreakers, s.achieved_at, s.event_id, s.nonzero, s.region, s.banned, s.score_version,
     s.correction_id)
    IS DISTINCT FROM (coalesce(t.epoch, 0), t.score, t.tiebreakers, t.achieved_at, t.event_id, coalesce(t.nonzero, false),
                      t.region, coalesce(t.banned, false), coalesce(t.score_version, 0), t.correction_id)
END
