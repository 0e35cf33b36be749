import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

PERMANENT = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON leaderboard_payoutvoid
    EXECUTE FUNCTION rankbook_refuse()
"""


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0005_delivery_history"),
    ]

    operations = [
        migrations.CreateModel(
            name="PayoutVoid",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField()),
                ("actor", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "payout",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="void", to="leaderboard.payout"
                    ),
                ),
            ],
        ),
        migrations.RunSQL(PERMANENT, migrations.RunSQL.noop),
    ]
