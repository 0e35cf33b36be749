from django.db import migrations

ROWS = """
CREATE TABLE leaderboard_finalrow (
    season_id bigint NOT NULL,
    position bigint NOT NULL,
    rank bigint NOT NULL,
    score bigint NOT NULL,
    achieved_at timestamptz NOT NULL,
    region_position bigint,
    region_rank bigint,
    revision integer NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    region text COLLATE "C",
    tier text COLLATE "C"
) PARTITION BY RANGE (season_id, revision);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE ON leaderboard_finalrow
    FOR EACH ROW EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON leaderboard_finalrow EXECUTE FUNCTION rankbook_refuse();
"""
PERMANENT = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON leaderboard_{} EXECUTE FUNCTION rankbook_refuse()
"""


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0001_initial"), ("seasons", "0002_guards")]
    operations = [
        migrations.RunSQL(
            [ROWS, *map(PERMANENT.format, ["final", "finalchunk", "finalchange", "payout", "verification"])]
        )
    ]
