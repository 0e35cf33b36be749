from django.db import migrations, models

# A row may only have its count raised, or be deleted by a transaction that has declared it expired.
GUARDS = """
DROP TRIGGER permanent ON scores_refusal;
CREATE TRIGGER permanent BEFORE TRUNCATE OR UPDATE OF
    id, season_id, at, player_id, event_id, score, finished_at, standing_score, code, detail, source, message,
    quota, fingerprint
ON scores_refusal EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER only_counted BEFORE UPDATE ON scores_refusal FOR EACH ROW
WHEN (OLD.fingerprint IS NULL OR NEW.count <= OLD.count OR NEW.repeated_at IS NULL) EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER only_expiring BEFORE DELETE ON scores_refusal
WHEN (coalesce(current_setting('rankbook.refusals_expire_before', true), '') = '') EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER only_expired BEFORE DELETE ON scores_refusal FOR EACH ROW
WHEN (coalesce(OLD.repeated_at, OLD.at) >= current_setting('rankbook.refusals_expire_before')::timestamptz)
EXECUTE FUNCTION rankbook_refuse();
"""


class Migration(migrations.Migration):
    dependencies = [("scores", "0003_disputes")]
    # A column with a constant default, or with none, is added without rewriting the table.
    operations = [
        migrations.AddField("refusal", "quota", models.TextField(db_collation="C", null=True)),
        migrations.AddField("refusal", "fingerprint", models.TextField(db_collation="C", null=True)),
        migrations.AddField("refusal", "count", models.BigIntegerField(db_default=1, default=1)),
        migrations.AddField("refusal", "repeated_at", models.DateTimeField(null=True)),
        migrations.AddField("refusal", "offsets", models.JSONField(null=True)),
        migrations.RunSQL([GUARDS]),
    ]
