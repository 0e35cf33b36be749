"""The writer now adds a new player's words itself, as a trigger on a Citus worker could not reach their table."""

from django.db import migrations

from seasons.common.brief_locks import operation


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("scores", "0010_redaction_guards"), ("seasons", "0008_lanes")]
    operations = [operation("DROP TRIGGER IF EXISTS index_id ON scores_standing")]
