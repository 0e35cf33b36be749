from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0004_heartbeat_token"),
        ("seasons", "0003_pending_epochs"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="attempts_before_resend",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="delivery",
            name="history",
            field=models.JSONField(db_default=[], default=list),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="state",
            field=models.TextField(
                choices=[
                    ("pending", "Pending"),
                    ("delivered", "Delivered"),
                    ("failed", "Failed"),
                    ("dismissed", "Dismissed"),
                ],
                default="pending",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state__in", ["pending", "failed"])), fields=["event"], name="delivery_undelivered"
            ),
        ),
    ]
