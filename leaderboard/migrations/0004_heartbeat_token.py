from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0003_webhooks_and_archives"),
        ("seasons", "0003_pending_epochs"),
    ]

    operations = [
        migrations.CreateModel(
            name="HeartbeatToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.TextField()),
            ],
        ),
        migrations.AddIndex(
            model_name="publication",
            index=models.Index(
                condition=models.Q(("rebuild_reason__gt", "")), fields=["season"], name="rebuild_wanted"
            ),
        ),
    ]
