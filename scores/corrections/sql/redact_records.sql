-- The index of disputes starts with the season, so all seasons are named.
UPDATE scores_lateresult SET result = result || '{"metadata": null}'
WHERE player_id = %(player)s AND result->'metadata' <> 'null';

UPDATE scores_dispute SET reason = %(erased)s, evidence = '', decision = ''
WHERE season_id = ANY (%(seasons)s::bigint[]) AND player_id = %(player)s;

UPDATE scores_disputenote SET text = %(erased)s
WHERE dispute_id IN (SELECT id FROM scores_dispute WHERE season_id = ANY (%(seasons)s::bigint[]) AND player_id = %(player)s)
