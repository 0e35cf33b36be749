from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0003_pending_epochs"),
    ]

    operations = [
        migrations.AddField(
            model_name="season",
            name="cancelled",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(models.F("payload__season_id"), name="event_season"),
        ),
        migrations.AddConstraint(
            model_name="season",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("cancelled", False),
                    models.Q(("high_water__isnull", False), ("late_policy", "reject")),
                    _connector="OR",
                ),
                name="season_cancelled_takes_nothing",
            ),
        ),
    ]
