from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models

INDEXES = [
    ("lateresult", models.Index(name="late_result_by_event", fields=["player_id", "event_id"])),
    ("refusal", models.Index(name="refusal_by_time", fields=["at"])),
    (
        "refusal",
        models.Index(name="refusal_by_quota", fields=["quota", "fingerprint"], condition=models.Q(quota__isnull=False)),
    ),
]


class Migration(migrations.Migration):
    atomic = False  # The indexes are built while writes go on.
    dependencies = [("scores", "0004_refusal_counts")]
    operations = [
        # An interrupted run leaves some of them behind, perhaps half built.
        *(migrations.RunSQL(f"DROP INDEX CONCURRENTLY IF EXISTS {index.name}") for _, index in INDEXES),
        *(AddIndexConcurrently(model, index) for model, index in INDEXES),
    ]
