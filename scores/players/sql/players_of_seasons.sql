-- Everyone whom the seasons have heard of. The filter is outside the union, so that its parts can be merged in order.
SELECT season_id, player_id FROM (
    SELECT season_id, player_id, epoch FROM scores_standing
    UNION ALL
    SELECT season_id, player_id, 1::bigint FROM scores_lateresult
    UNION ALL
    SELECT season_id, player_id, 1::bigint FROM scores_refusal
) AS heard_of
WHERE season_id = ANY (%(seasons)s::bigint[]) AND epoch > 0
