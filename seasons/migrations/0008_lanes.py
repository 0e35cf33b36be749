from django.db import migrations, models

from seasons.common.brief_locks import operation

IDS = """
    0, 22, 109, 21, 172, 95, 1, 99, 3, 18, 166, 13, 85, 179, 24, 28,
    89, 80, 92, 66, 7, 351, 8, 52, 45, 11, 112, 39, 96, 149, 88, 168,
    19, 59, 48, 70, 17, 27, 82, 62, 101, 44, 50, 43, 170, 41, 79, 46,
    36, 9, 10, 6, 4, 2, 60, 113, 37, 12, 5, 83, 16, 58, 31, 136
"""
LANES = f"""
CREATE TABLE IF NOT EXISTS seasons_lane (lane smallint PRIMARY KEY);
INSERT INTO seasons_lane SELECT unnest(ARRAY[{IDS}]) ON CONFLICT DO NOTHING;

CREATE OR REPLACE FUNCTION rankbook_lane(player_id text, lanes integer) RETURNS smallint LANGUAGE sql IMMUTABLE
AS $$ SELECT (ARRAY[{IDS}])[get_byte(sha256(convert_to(player_id, 'UTF8')), 0) % lanes + 1]::smallint $$
"""
# Both take the season's lock of seasons.locks, on the server that they run on. The second gives it up at once by
# rolling its block back, so that several connections to one worker do not wait for each other.
LOCKS = """
CREATE OR REPLACE FUNCTION rankbook_hold_season() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(x'52420001'::int, TG_ARGV[0]::int);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION rankbook_wait_for_writers(season integer, patience text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', patience, true);
    PERFORM pg_advisory_xact_lock(x'52420001'::int, season);
    RAISE SQLSTATE 'RB000';
EXCEPTION WHEN SQLSTATE 'RB000' THEN
    RETURN;
END $$
"""
FIELD = models.PositiveSmallIntegerField(db_default=1, default=1, editable=False)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("seasons", "0007_deletion")]
    operations = [
        operation(LANES),
        operation(LOCKS),
        operation(
            "ALTER TABLE seasons_season ADD IF NOT EXISTS lanes smallint NOT NULL DEFAULT 1 CHECK (lanes >= 0)",
            [migrations.AddField("season", "lanes", FIELD)],
        ),
    ]
