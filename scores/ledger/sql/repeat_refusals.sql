UPDATE scores_refusal r SET count = new.count, offsets = new.offsets, repeated_at = clock_timestamp()
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id bigint, count bigint, offsets jsonb) WHERE r.id = new.id
