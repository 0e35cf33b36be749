from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0006_leagues"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeletedId",
            fields=[
                ("slug", models.CharField(db_collation="C", max_length=64, primary_key=True, serialize=False)),
                ("season_pk", models.BigIntegerField(null=True, unique=True)),
                ("at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="season",
            name="test",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It can be deleted later, with all its results and finals."
            ),
        ),
        migrations.AddField(
            model_name="series",
            name="test",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It can be deleted later, with all its results and finals."
            ),
        ),
    ]
