-- The ledger and the standings have no partitions at this moment. A restored dump of a cluster has the rest already.

-- A worker cannot read scores_globalcorrection, so the guard that lets an erasure blank an entry gets a copy of its ids.
DROP TABLE IF EXISTS scores_erasedplayer;
CREATE TABLE scores_erasedplayer (player_id text COLLATE "C" PRIMARY KEY);
SELECT create_reference_table('scores_erasedplayer');
INSERT INTO scores_erasedplayer SELECT DISTINCT player_id FROM scores_globalcorrection WHERE kind = 'erase';
CREATE OR REPLACE FUNCTION rankbook_note_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO scores_erasedplayer VALUES (NEW.player_id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER note_erasure AFTER INSERT ON scores_globalcorrection FOR EACH ROW WHEN (NEW.kind = 'erase')
EXECUTE FUNCTION rankbook_note_erasure();
CREATE OR REPLACE FUNCTION rankbook_only_metadata_erased() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    player text := OLD.player_id;
BEGIN
    IF to_jsonb(NEW) = to_jsonb(OLD) || '{"metadata": null}' AND OLD.kind = 'result' THEN
        IF EXISTS (SELECT FROM public.scores_erasedplayer WHERE player_id = player) THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE EXCEPTION 'UPDATE on %% is not allowed: this record is permanent', TG_TABLE_NAME
        USING ERRCODE = 'integrity_constraint_violation';
END $$;
CREATE OR REPLACE TRIGGER only_redacted BEFORE UPDATE ON scores_entry FOR EACH ROW
EXECUTE FUNCTION rankbook_only_metadata_erased();

SELECT create_distributed_table('seasons_lane', 'lane', shard_count => %(shards)s);
SELECT truncate_local_data_after_distributing_table('seasons_lane');
SELECT create_distributed_table('scores_entry', 'lane', colocate_with => 'seasons_lane');
SELECT create_distributed_table('scores_standing', 'lane', colocate_with => 'seasons_lane');
SELECT create_distributed_function('rankbook_wait_for_writers(integer, text)');
SELECT create_distributed_function(
    'rankbook_in_lane(smallint, text, text[])', 'lane', colocate_with => 'seasons_lane', force_delegation => true
)
