-- Every row of these seasons and series, except their audit rows and the tables that each season has to itself.
-- A row goes before the row that it refers to, through which its guard finds its season.
DELETE FROM leaderboard_payoutvoid USING leaderboard_payout AS payout, leaderboard_final AS final
WHERE payout.id = payout_id AND final.id = final_id AND season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_payout USING leaderboard_final AS final
WHERE final.id = final_id AND season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_final WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_finalchunk WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_finalchange WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_finalsection WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_finalmetadata WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_seat WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_seating WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_verification WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_publication WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM leaderboard_archive WHERE season_id = ANY (%(seasons)s::bigint[]);

DELETE FROM scores_disputenote USING scores_dispute AS dispute
WHERE dispute.id = dispute_id AND season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM scores_approval WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM scores_dispute WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM scores_correction WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM scores_lateresult WHERE season_id = ANY (%(seasons)s::bigint[]);
-- The guard of the refusals lets a transaction delete those that are older than the time which it has declared.
SET LOCAL rankbook.refusals_expire_before = 'infinity';
DELETE FROM scores_refusal WHERE season_id = ANY (%(seasons)s::bigint[]);
SET LOCAL rankbook.refusals_expire_before = '';

DELETE FROM leaderboard_delivery USING seasons_event AS event
WHERE event.id = event_id AND payload -> 'season_id' = ANY (ARRAY(SELECT to_jsonb(unnest(%(ids)s::text[]))));
DELETE FROM seasons_event WHERE payload -> 'season_id' = ANY (ARRAY(SELECT to_jsonb(unnest(%(ids)s::text[]))));
DELETE FROM uploads_chunk USING uploads_upload AS upload WHERE upload.id = upload_id AND target = ANY (%(ids)s::text[]);
DELETE FROM uploads_upload WHERE target = ANY (%(ids)s::text[]);

DELETE FROM seasons_boardinuse WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM seasons_epoch WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM seasons_pendingepoch WHERE season_id = ANY (%(seasons)s::bigint[]);
DELETE FROM seasons_season WHERE id = ANY (%(seasons)s::bigint[]);
DELETE FROM scores_seriesban USING seasons_series AS series WHERE series.id = series_id AND slug = ANY (%(ids)s::text[]);
DELETE FROM seasons_series WHERE slug = ANY (%(ids)s::text[])
