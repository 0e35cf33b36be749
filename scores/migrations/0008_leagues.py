from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models

INDEX = models.Index(name="division_by_player", fields=["player_id", "id"], condition=models.Q(kind="set_division"))


class Migration(migrations.Migration):
    atomic = False  # The index is built while writes go on.
    dependencies = [("scores", "0007_boards")]
    operations = [
        # An interrupted run may have left it half built.
        migrations.RunSQL(f"DROP INDEX CONCURRENTLY IF EXISTS {INDEX.name}"),
        AddIndexConcurrently("correction", INDEX),
    ]
