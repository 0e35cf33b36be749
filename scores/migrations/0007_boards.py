from django.db import migrations, models

from seasons.common.brief_locks import operation

# A column with a constant default, or with none, is added without rewriting a table. The partitions that exist keep
# their keys, as their seasons have one board.
BOARD = """ADD IF NOT EXISTS board_id text COLLATE "C" NOT NULL DEFAULT 'main'"""
LEDGER = f"{BOARD}, ADD IF NOT EXISTS lane smallint NOT NULL DEFAULT 0, ADD IF NOT EXISTS tiebreakers bigint[]"
BEFORE_AND_AFTER = "ADD IF NOT EXISTS old_tiebreakers bigint[], ADD IF NOT EXISTS new_tiebreakers bigint[]"
# Every player has a row on `main`, so the other boards' rows have no words to add.
WORDS = """
CREATE OR REPLACE TRIGGER index_id AFTER INSERT ON scores_standing FOR EACH ROW WHEN (NEW.board_id = 'main')
EXECUTE FUNCTION rankbook_index_id()
"""
GUARD = """
CREATE OR REPLACE TRIGGER permanent_board BEFORE UPDATE OF board_id ON scores_refusal EXECUTE FUNCTION rankbook_refuse()
"""
NEW_KEY = """
CREATE UNIQUE INDEX CONCURRENTLY late_result_by_board ON scores_lateresult (season_id, player_id, event_id, board_id)
"""
USE_NEW_KEY = """
ALTER TABLE scores_lateresult
DROP CONSTRAINT late_result_once, ADD CONSTRAINT late_result_once UNIQUE USING INDEX late_result_by_board
"""
LATE_RESULT_ONCE = models.UniqueConstraint(
    name="late_result_once", fields=["season", "player_id", "event_id", "board_id"]
)


def board_id(model: str) -> migrations.AddField:
    return migrations.AddField(model, "board_id", models.TextField(db_collation="C", db_default="main", default="main"))


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("scores", "0006_search_words")]
    operations = [
        operation(f"ALTER TABLE scores_standing {LEDGER}; {WORDS}"),
        operation(f"ALTER TABLE scores_entry {LEDGER}, {BEFORE_AND_AFTER}"),
        operation(f"ALTER TABLE scores_refusal {BOARD}; {GUARD}", [board_id("refusal")]),
        operation(f"ALTER TABLE scores_lateresult {BOARD}", [board_id("lateresult")]),
        # An interrupted run may have left the index half built.
        migrations.RunSQL(["DROP INDEX CONCURRENTLY IF EXISTS late_result_by_board", NEW_KEY]),
        operation(
            USE_NEW_KEY,
            [
                migrations.RemoveConstraint("lateresult", "late_result_once"),
                migrations.AddConstraint("lateresult", LATE_RESULT_ONCE),
            ],
        ),
    ]
