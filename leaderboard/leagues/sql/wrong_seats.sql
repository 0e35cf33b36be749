-- The players whose seat, as of a version, is missing, is not earned, is out of order, or ignores a set_division.
-- wrong_moves.sql checks the seats that follow from an earlier final.
WITH played AS MATERIALIZED (
    SELECT player_id, min(epoch) AS first_epoch FROM scores_entry
    WHERE season_id = %(season)s AND epoch <= %(version)s AND board_id = %(board)s AND score IS NOT NULL
    GROUP BY player_id
), seats AS (
    SELECT player_id, first_epoch, version, division, number, previous_season_id, previous_revision, correction_id,
           row_number() OVER (PARTITION BY division ORDER BY version, first_epoch, player_id ROWS CURRENT ROW) - 1 AS due
    FROM leaderboard_seat WHERE season_id = %(season)s AND first_epoch <= %(version)s
)
SELECT player_id FROM played p FULL JOIN seats s USING (player_id)
WHERE p.first_epoch IS DISTINCT FROM s.first_epoch OR CASE
    WHEN coalesce(version > %(version)s, true) THEN %(final)s
    WHEN number <> due OR version < s.first_epoch THEN true
    WHEN correction_id IS NOT NULL THEN NOT EXISTS (
        SELECT FROM scores_correction c
        WHERE c.id = s.correction_id AND c.player_id = s.player_id AND params->>'division' = division OFFSET 0)
    WHEN previous_season_id IS NULL THEN division <> %(lowest)s
    ELSE previous_revision IS NULL END
LIMIT %(limit)s
