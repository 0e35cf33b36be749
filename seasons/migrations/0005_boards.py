import django.db.models.deletion
from django.db import migrations, models

PERMANENT = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON seasons_boardinuse EXECUTE FUNCTION rankbook_refuse()
"""


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0004_cancelled_periods"),
    ]

    operations = [
        migrations.AddField(
            model_name="season",
            name="boards",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="season",
            name="decimals",
            field=models.PositiveSmallIntegerField(
                blank=True, help_text="0 to 6. With 2, 1250 shows as 12.50.", null=True
            ),
        ),
        migrations.AddField(
            model_name="season",
            name="format",
            field=models.TextField(blank=True, choices=[("number", "Number"), ("duration", "Duration")], null=True),
        ),
        migrations.AddField(
            model_name="season",
            name="show_metadata",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Readers may ask for the metadata of the result behind a standing.",
            ),
        ),
        migrations.AddField(
            model_name="season",
            name="tiebreakers",
            field=models.JSONField(blank=True, db_default=models.Value([], models.JSONField()), default=list),
        ),
        migrations.AddField(
            model_name="series",
            name="boards",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="series",
            name="decimals",
            field=models.PositiveSmallIntegerField(
                blank=True, help_text="0 to 6. With 2, 1250 shows as 12.50.", null=True
            ),
        ),
        migrations.AddField(
            model_name="series",
            name="format",
            field=models.TextField(blank=True, choices=[("number", "Number"), ("duration", "Duration")], null=True),
        ),
        migrations.AddField(
            model_name="series",
            name="show_metadata",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Readers may ask for the metadata of the result behind a standing.",
            ),
        ),
        migrations.AddField(
            model_name="series",
            name="tiebreakers",
            field=models.JSONField(blank=True, db_default=models.Value([], models.JSONField()), default=list),
        ),
        migrations.CreateModel(
            name="BoardInUse",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "season_id", "board_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("board_id", models.TextField(db_collation="C")),
                ("epoch", models.BigIntegerField()),
                ("number", models.IntegerField()),
                (
                    "season",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="seasons.season",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["season", "epoch", "number"], name="board_by_epoch")],
            },
        ),
        migrations.RunSQL([PERMANENT]),
    ]
