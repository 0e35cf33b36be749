import django.db.models.deletion
from django.db import migrations, models

GUARDS = """
CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON leaderboard_seat EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER only_pending BEFORE UPDATE ON leaderboard_seat FOR EACH ROW WHEN (
    OLD.version IS NOT NULL
    OR (NEW.season_id, NEW.player_id, NEW.first_epoch) <> (OLD.season_id, OLD.player_id, OLD.first_epoch)
) EXECUTE FUNCTION rankbook_refuse();
"""
FINAL_ROWS = """
ALTER TABLE leaderboard_finalrow
    ADD division text COLLATE "C", ADD cohort_id text COLLATE "C", ADD cohort_rank integer, ADD move text COLLATE "C"
"""


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0008_finals_by_board"),
        ("scores", "0008_leagues"),
        ("seasons", "0006_leagues"),
    ]

    operations = [
        migrations.CreateModel(
            name="Seating",
            fields=[
                (
                    "season",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="seasons.season",
                    ),
                ),
                ("version", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="finalchange",
            name="new_move",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="finalchange",
            name="old_move",
            field=models.TextField(null=True),
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "player_id", "season_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("first_epoch", models.BigIntegerField()),
                ("version", models.BigIntegerField(null=True)),
                ("number", models.IntegerField(null=True)),
                ("division", models.TextField(db_collation="C", null=True)),
                ("player_id", models.TextField(db_collation="C")),
                ("previous_division", models.TextField(null=True)),
                ("previous_revision", models.IntegerField(null=True)),
                ("previous_move", models.TextField(null=True)),
                ("pending_from", models.TextField(null=True)),
                (
                    "correction",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="scores.correction",
                    ),
                ),
                (
                    "previous_season",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="seasons.season",
                    ),
                ),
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
                "indexes": [
                    models.Index(fields=["season", "version", "previous_season"], name="seat_by_version"),
                    models.Index(
                        condition=models.Q(
                            ("version", None), ("version__gt", models.F("first_epoch")), _connector="OR"
                        ),
                        fields=["season", "first_epoch"],
                        name="seat_was_pending",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("season", "division", "number"), name="seat_once")],
            },
        ),
        migrations.RunSQL([GUARDS, FINAL_ROWS]),
    ]
