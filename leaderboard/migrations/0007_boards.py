import django.db.models.deletion
from django.db import migrations, models

PERMANENT = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON leaderboard_finalsection
EXECUTE FUNCTION rankbook_refuse()
"""


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0006_payout_voids"), ("seasons", "0005_boards")]
    operations = [
        migrations.CreateModel(
            name="FinalMetadata",
            fields=[
                ("revision", models.PositiveIntegerField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "season_id",
                        "player_id",
                        "board_id",
                        "revision",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("player_id", models.TextField(db_collation="C")),
                ("board_id", models.TextField(db_collation="C")),
                ("metadata", models.JSONField(null=True)),
                (
                    "season",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="seasons.season",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FinalSection",
            fields=[
                ("revision", models.PositiveIntegerField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "season_id",
                        "revision",
                        "board_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("board_id", models.TextField(db_collation="C")),
                ("lines_before", models.BigIntegerField()),
                ("total_players", models.BigIntegerField()),
                (
                    "season",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="seasons.season",
                    ),
                ),
            ],
        ),
        migrations.RunSQL([PERMANENT]),
    ]
