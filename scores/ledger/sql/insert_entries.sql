-- Each element is a scores.book.NewEntry. Ids follow the order of the array.
INSERT INTO scores_entry_{season} (
    season_id, epoch, kind, player_id, score_version, old_score, old_achieved_at, old_region, old_banned,
    new_score, new_achieved_at, new_region, new_banned, region,
    event_id, score, finished_at, time_sent, sent_version, match_id, correction_id, metadata)
SELECT {season}, %(epoch)s, r->>0, r->>1, (r->>2)::bigint, (r->>3)::bigint, (r->>4)::timestamptz, r->>5,
       (r->>6)::boolean, (r->>7)::bigint, (r->>8)::timestamptz, r->>9, (r->>10)::boolean, r->>11,
       r->>12, (r->>13)::bigint, (r->>14)::timestamptz, (r->>15)::boolean, (r->>16)::bigint, r->>17, r->>18,
       nullif(r->19, 'null')
FROM jsonb_array_elements(%(entries)s::jsonb) AS r;
-- Tells the tick. Writers that cannot see each other's row each add one, so none waits for another.
INSERT INTO seasons_pendingepoch (season_id, epoch, written_at)
SELECT {season}, %(epoch)s, clock_timestamp()
WHERE NOT EXISTS (SELECT FROM seasons_pendingepoch WHERE season_id = {season} AND epoch = %(epoch)s)
