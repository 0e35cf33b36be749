-- The players whose division does not follow from the revision of an earlier period that their seat names.
-- Only the newest revision has rows. An older one's move is the old value of the first change after it.
WITH line AS MATERIALIZED (SELECT player_id, move FROM {table} WHERE board_id = %(earlier_board)s)
SELECT player_id FROM (
    SELECT s.player_id, s.division, s.previous_division, s.previous_move, before.division AS was,
           CASE WHEN s.previous_revision = %(newest)s THEN line.move ELSE (
               SELECT move FROM (
                   SELECT revision, old_move AS move FROM leaderboard_finalchange c
                   WHERE (c.season_id, c.board_id, c.player_id) = (%(earlier)s, %(earlier_board)s, s.player_id)
                     AND revision > s.previous_revision
                   UNION ALL SELECT NULL, line.move
               ) AS moves ORDER BY revision LIMIT 1
           ) END AS move
    FROM leaderboard_seat s
    LEFT JOIN leaderboard_seat before ON before.player_id = s.player_id AND before.season_id = %(earlier)s
    LEFT JOIN line ON line.player_id = s.player_id
    WHERE s.season_id = %(season)s AND s.version <= %(version)s AND s.previous_season_id = %(earlier)s
      AND s.previous_revision <= %(newest)s
) AS s, LATERAL (SELECT coalesce(%(steps)s::jsonb -> was ->> move, was) AS due) AS next
WHERE (previous_division, previous_move, division) IS DISTINCT FROM
      (was, move, CASE WHEN due = ANY (%(names)s::text[]) THEN due ELSE %(lowest)s END)
LIMIT %(limit)s
