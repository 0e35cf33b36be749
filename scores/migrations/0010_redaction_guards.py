"""Lets an erasure, and nothing else, blank a player's text. See scores.corrections.redaction."""

from django.db import migrations

from seasons.common.brief_locks import operation

# The trigger's argument holds the blanks. A refusal without a player can be redacted while any erasure is under way.
FUNCTION = """
CREATE OR REPLACE FUNCTION rankbook_only_redacted() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    before jsonb := to_jsonb(OLD);
    player text := coalesce(
        before->>'player_id', (SELECT player_id FROM scores_dispute WHERE id = (before->>'dispute_id')::bigint)
    );
BEGIN
    IF to_jsonb(NEW) = before || TG_ARGV[0]::jsonb AND coalesce(before->>'kind', 'result') = 'result' AND (
        EXISTS (SELECT FROM scores_globalcorrection WHERE kind = 'erase' AND player_id = player)
        OR player = '' AND EXISTS (SELECT FROM scores_globalcorrection WHERE kind = 'erase' AND finished_at IS NULL)
    ) THEN
        RETURN NEW;
    END IF;
    RAISE EXCEPTION 'UPDATE on % is not allowed: this record is permanent', TG_TABLE_NAME
        USING ERRCODE = 'integrity_constraint_violation';
END $$;

CREATE OR REPLACE TRIGGER permanent BEFORE DELETE OR TRUNCATE OR UPDATE OF
    id, correction_id, kind, player_id, reason, evidence, requested_by, approved_by, actor, created_at
ON scores_globalcorrection EXECUTE FUNCTION rankbook_refuse();
CREATE OR REPLACE TRIGGER finished_once BEFORE UPDATE ON scores_globalcorrection FOR EACH ROW
WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION rankbook_refuse()
"""
ENTRIES = """
CREATE OR REPLACE TRIGGER permanent BEFORE DELETE ON scores_entry FOR EACH ROW EXECUTE FUNCTION rankbook_refuse();
CREATE OR REPLACE TRIGGER only_redacted BEFORE UPDATE ON scores_entry FOR EACH ROW
EXECUTE FUNCTION rankbook_only_redacted('{"metadata": null}')
"""
REFUSALS = """
CREATE OR REPLACE TRIGGER permanent BEFORE TRUNCATE OR UPDATE OF
    id, season_id, at, player_id, event_id, score, finished_at, standing_score, code, source, quota, fingerprint
ON scores_refusal EXECUTE FUNCTION rankbook_refuse();
CREATE OR REPLACE TRIGGER only_redacted BEFORE UPDATE OF detail, message ON scores_refusal FOR EACH ROW
EXECUTE FUNCTION rankbook_only_redacted('{"detail": "Erased.", "message": ""}');
CREATE OR REPLACE TRIGGER only_counted BEFORE UPDATE OF count, repeated_at, offsets ON scores_refusal FOR EACH ROW
WHEN (OLD.fingerprint IS NULL OR NEW.count <= OLD.count OR NEW.repeated_at IS NULL) EXECUTE FUNCTION rankbook_refuse()
"""
DISPUTES = """
CREATE OR REPLACE TRIGGER decided_once BEFORE UPDATE ON scores_dispute FOR EACH ROW WHEN (OLD.state <> 'open')
EXECUTE FUNCTION rankbook_only_redacted('{"reason": "Erased.", "evidence": "", "decision": ""}');
CREATE OR REPLACE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON scores_disputenote EXECUTE FUNCTION rankbook_refuse();
CREATE OR REPLACE TRIGGER only_redacted BEFORE UPDATE ON scores_disputenote FOR EACH ROW
EXECUTE FUNCTION rankbook_only_redacted('{"text": "Erased."}')
"""


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("scores", "0009_global_corrections")]
    operations = [operation(sql) for sql in (FUNCTION, ENTRIES, REFUSALS, DISPUTES)]
