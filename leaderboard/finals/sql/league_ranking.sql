-- Adds each player's seat, rank in their cohort and move to {{ranking}}. `zones` has each division's numbers.
-- Ordering a cohort by rank in the world keeps the board's tie rule.
SELECT position, rank, player_id, score, achieved_at, region, tier, region_position, region_rank, board_id, tiebreakers,
       division, division || '-' || (cohort + 1) AS cohort_id,
       CASE WHEN division IS NOT NULL THEN cohort_rank END AS cohort_rank,
       CASE WHEN division IS NULL THEN NULL
            WHEN cohort_rank <= (%(zones)s::jsonb -> division ->> 'promote')::int
                THEN CASE WHEN division = %(highest)s THEN 'stay' ELSE 'up' END
            WHEN cohort_rank > ranked - (%(zones)s::jsonb -> division ->> 'relegate')::int AND division <> %(lowest)s
                THEN 'down'
            ELSE 'stay' END AS move
FROM (
    SELECT *, rank() OVER cohort AS cohort_rank, count(*) OVER cohort AS ranked
    FROM (SELECT *{constants} FROM ({ranking}) AS ranking) AS r LEFT JOIN (
        SELECT player_id, %(league_board)s::text AS board_id, division, number / %(cohort_size)s AS cohort
        FROM leaderboard_seat WHERE season_id = %(league_season)s AND version IS NOT NULL
    ) AS seats USING (player_id, board_id)
    WINDOW cohort AS (PARTITION BY cohort, division ORDER BY rank ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
) AS cohorts
