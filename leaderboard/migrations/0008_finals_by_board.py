from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models

from seasons.common.brief_locks import operation

# None of these rewrites a table.
BOARD = """ADD IF NOT EXISTS board_id text COLLATE "C" NOT NULL DEFAULT 'main'"""
BEFORE_AND_AFTER = "ADD IF NOT EXISTS old_tiebreakers bigint[], ADD IF NOT EXISTS new_tiebreakers bigint[]"
NEW_KEY = """
CREATE UNIQUE INDEX CONCURRENTLY change_by_board ON leaderboard_finalchange (season_id, board_id, player_id, revision)
"""
USE_NEW_KEY = """
ALTER TABLE leaderboard_finalchange DROP CONSTRAINT leaderboard_finalchange_pkey,
ADD CONSTRAINT leaderboard_finalchange_pkey PRIMARY KEY USING INDEX change_by_board
"""
FIELDS: dict[str, "models.Field[Any, Any]"] = {
    "board_id": models.TextField(db_collation="C", db_default="main", default="main"),
    "old_tiebreakers": ArrayField(models.BigIntegerField(), null=True),
    "new_tiebreakers": ArrayField(models.BigIntegerField(), null=True),
}
KEY = models.CompositePrimaryKey("season_id", "board_id", "player_id", "revision", serialize=False)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("leaderboard", "0007_boards")]
    operations = [
        operation(f"ALTER TABLE leaderboard_finalrow {BOARD}, ADD IF NOT EXISTS tiebreakers bigint[]"),
        operation(
            f"ALTER TABLE leaderboard_finalchange {BOARD}, {BEFORE_AND_AFTER}",
            [migrations.AddField("finalchange", name, field) for name, field in FIELDS.items()],
        ),
        # An interrupted run may have left the index half built.
        migrations.RunSQL(["DROP INDEX CONCURRENTLY IF EXISTS change_by_board", NEW_KEY]),
        operation(USE_NEW_KEY, [migrations.AlterField("finalchange", "pk", KEY)]),
    ]
