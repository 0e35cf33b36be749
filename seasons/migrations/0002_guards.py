from django.db import migrations

GUARDS = """
CREATE FUNCTION rankbook_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is not allowed: this record is permanent', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'integrity_constraint_violation';
END $$;

CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON seasons_auditevent EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON seasons_epoch EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON seasons_season EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER forward_only BEFORE UPDATE ON seasons_season FOR EACH ROW WHEN (
    (NEW.uid, NEW.slug, NEW."order", NEW.policy, NEW.ties) <> (OLD.uid, OLD.slug, OLD."order", OLD.policy, OLD.ties)
    OR NEW.open_epoch < OLD.open_epoch
    OR coalesce(NEW.high_water, -1) < OLD.high_water
    OR (OLD.cutoff_at IS NOT NULL AND NEW.cutoff_at IS DISTINCT FROM OLD.cutoff_at)
    OR (OLD.state = 'closing' AND NEW.state NOT IN ('closing', 'final'))
    OR (OLD.state = 'final' AND NEW.state <> 'final')
) EXECUTE FUNCTION rankbook_refuse();
"""


class Migration(migrations.Migration):
    dependencies = [("seasons", "0001_initial")]
    operations = [migrations.RunSQL([GUARDS])]
