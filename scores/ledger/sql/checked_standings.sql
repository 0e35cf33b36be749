-- The standings of {{recomputed}}, and whether the standings table has each of them wrong as of that version.
-- A row that has changed since is checked through the old standing in its next entry. Every join is on the lane, so
-- Citus reads a lane's two tables in one snapshot.
SELECT * FROM (
    SELECT player_id, board_id, t.score, t.tiebreakers, t.achieved_at, t.region, t.banned, CASE WHEN s.changed THEN
        s.epoch <= %(version)s
        OR (s.old_score, s.old_tiebreakers, s.old_achieved_at, s.old_region, s.old_banned)
           IS DISTINCT FROM (t.score, t.tiebreakers, t.achieved_at, t.region, coalesce(t.banned, false))
    ELSE
        (s.epoch, s.score, s.tiebreakers, s.achieved_at, s.event_id, s.nonzero, s.region, s.banned, s.score_version,
         s.correction_id)
        IS DISTINCT FROM (coalesce(t.epoch, 0), t.score, t.tiebreakers, t.achieved_at, t.event_id,
                          coalesce(t.nonzero, false), t.region, coalesce(t.banned, false),
                          coalesce(t.score_version, 0), t.correction_id)
    END AS damaged
    FROM ({recomputed}) AS t FULL JOIN (
        SELECT * FROM scores_standing LEFT JOIN (
            SELECT DISTINCT ON (player_id, board_id{lane}) player_id, board_id{lane}, true AS changed,
                   old_score, old_tiebreakers, old_achieved_at, old_region, old_banned
            FROM scores_entry WHERE season_id = %(season)s AND epoch > %(version)s
            ORDER BY player_id, board_id{lane}, id
        ) AS later USING (player_id, board_id{lane})
        WHERE season_id = %(season)s
    ) AS s USING (player_id, board_id{lane})
) AS checked
