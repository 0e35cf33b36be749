"""Stops PostgreSQL from keeping statistics on the seasons of seats.

The period that is being seated is one that the last ANALYZE did not see. The planner took it for a single row, and so
read the whole period for each player that it looked up. Without statistics, it expects a period to have many rows.
"""

from django.db import migrations

# Only a change of type drops the statistics that exist, and no trigger may name the column meanwhile. As the type
# stays the same, the table is not rewritten.
FORGET = """
DO $$
DECLARE
    triggers text := (
        SELECT string_agg(pg_get_triggerdef(oid), ';') FROM pg_trigger
        WHERE tgrelid = 'leaderboard_seat'::regclass AND tgname IN ('only_pending', 'only_deleted_seasons')
    );
BEGIN
    DROP TRIGGER only_pending ON leaderboard_seat;
    DROP TRIGGER only_deleted_seasons ON leaderboard_seat;
    ALTER TABLE leaderboard_seat ALTER season_id SET STATISTICS 0, ALTER season_id TYPE bigint;
    EXECUTE triggers;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0011_deletable_on_citus")]
    operations = [migrations.RunSQL([FORGET])]
