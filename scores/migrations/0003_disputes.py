import django.db.models.deletion
from django.db import migrations, models

GUARDS = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON scores_disputenote EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON scores_dispute EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON scores_approval EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER decided_once BEFORE UPDATE ON scores_dispute FOR EACH ROW WHEN (OLD.state <> 'open')
    EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER decided_once BEFORE UPDATE ON scores_approval FOR EACH ROW
    WHEN (OLD.state <> 'waiting' OR NEW.corrections <> OLD.corrections) EXECUTE FUNCTION rankbook_refuse();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("scores", "0002_ledger"),
        ("seasons", "0002_guards"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dispute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.TextField(unique=True)),
                ("player_id", models.TextField(db_collation="C")),
                ("event_ids", models.JSONField(default=list)),
                ("reason", models.TextField()),
                ("evidence", models.TextField(blank=True)),
                ("opened_by", models.TextField()),
                ("opened_at", models.DateTimeField()),
                (
                    "state",
                    models.TextField(
                        choices=[("open", "Open"), ("upheld", "Upheld"), ("rejected", "Rejected")], default="open"
                    ),
                ),
                ("decision", models.TextField(blank=True)),
                ("decided_by", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("correction_id", models.TextField(blank=True)),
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
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.TextField(db_collation="C")),
                ("corrections", models.JSONField()),
                ("requested_by", models.TextField()),
                ("requested_at", models.DateTimeField()),
                (
                    "state",
                    models.TextField(
                        choices=[("waiting", "Waiting"), ("approved", "Approved"), ("declined", "Declined")],
                        default="waiting",
                    ),
                ),
                ("decision", models.TextField(blank=True)),
                ("decided_by", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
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
                (
                    "dispute",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="approvals",
                        to="scores.dispute",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DisputeNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.TextField(unique=True)),
                ("text", models.TextField()),
                ("author", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "dispute",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="scores.dispute"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(fields=["season", "player_id"], name="dispute_by_player"),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(fields=["state", "id"], name="dispute_by_state"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(fields=["state", "id"], name="approval_by_state"),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(fields=("season", "token"), name="approval_once"),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "waiting")), fields=("dispute",), name="approval_one_for_dispute"
            ),
        ),
        migrations.RunSQL([GUARDS]),
    ]
