from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scores", "0008_leagues"),
    ]

    operations = [
        migrations.CreateModel(
            name="GlobalCorrection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("correction_id", models.TextField(db_collation="C", unique=True)),
                ("kind", models.TextField(choices=[("ban", "Ban"), ("unban", "Unban"), ("erase", "Erase")])),
                ("player_id", models.TextField(db_collation="C")),
                ("reason", models.TextField()),
                ("evidence", models.TextField(blank=True)),
                ("requested_by", models.TextField()),
                ("approved_by", models.TextField(blank=True)),
                ("actor", models.TextField()),
                ("created_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["player_id", "id"], name="global_correction_by_player"),
                    models.Index(
                        condition=models.Q(("finished_at", None)), fields=["id"], name="global_correction_unfinished"
                    ),
                ],
            },
        ),
    ]
