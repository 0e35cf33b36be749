-- What each entry of one epoch did to its standing's place on the boards; a null score is no place. Times are microseconds.
SELECT {key},
       CASE WHEN NOT old_banned AND old_score IS NOT NULL THEN {old} END,
       (extract(epoch FROM old_achieved_at) * 1000000)::bigint, old_region,
       CASE WHEN NOT new_banned AND new_score IS NOT NULL THEN {new} END,
       (extract(epoch FROM new_achieved_at) * 1000000)::bigint, new_region
FROM scores_entry
WHERE season_id = %(season)s AND epoch = %(epoch)s
  AND (old_score, old_tiebreakers, old_achieved_at, old_region, old_banned)
      IS DISTINCT FROM (new_score, new_tiebreakers, new_achieved_at, new_region, new_banned)
  AND (%(parts)s = 1 OR (hashtext(player_id) & 2147483647) %% %(parts)s = %(part)s)
ORDER BY player_id, board_id, id
