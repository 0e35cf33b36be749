from django.db import migrations, models

FROM_AUDIT_TRAIL = """
UPDATE access_apikey AS key SET created_by = event.actor FROM seasons_auditevent AS event
WHERE event.action = 'key.created' AND event.details->>'prefix' = key.prefix AND event.details->>'name' = key.name
"""


class Migration(migrations.Migration):
    atomic = False  # The keys must stay readable while the audit trail is read.
    dependencies = [("access", "0002_roles"), ("seasons", "0001_initial")]
    operations = [
        migrations.RunSQL(
            "ALTER TABLE access_apikey ADD COLUMN IF NOT EXISTS created_by text NOT NULL DEFAULT ''",
            state_operations=[
                migrations.AddField("apikey", "created_by", models.TextField(db_default="", default="", editable=False))
            ],
        ),
        migrations.RunSQL(FROM_AUDIT_TRAIL),
    ]
