import django.db.models.deletion
from django.db import migrations, models

# A trigger, so that no way of making, sealing or closing a season can forget to tell the tick.
TRIGGER = """
CREATE FUNCTION rankbook_note_pending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seasons_pendingepoch (season_id, epoch) VALUES (NEW.id, NEW.open_epoch - 1);
    RETURN NULL;
END $$;

CREATE TRIGGER note_pending AFTER INSERT OR UPDATE OF open_epoch, state ON seasons_season
FOR EACH ROW EXECUTE FUNCTION rankbook_note_pending();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0002_guards"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingEpoch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("epoch", models.BigIntegerField()),
                ("written_at", models.DateTimeField(null=True)),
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
                "indexes": [models.Index(fields=["season", "epoch"], name="pending_by_epoch")],
            },
        ),
        migrations.RunSQL([TRIGGER], "DROP FUNCTION rankbook_note_pending CASCADE"),
    ]
