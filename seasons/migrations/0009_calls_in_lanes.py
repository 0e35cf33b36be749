"""The function that scores.ledger.lane_calls calls."""

from django.db import migrations

from seasons.common.brief_locks import operation

IN_LANE = """
CREATE OR REPLACE FUNCTION rankbook_in_lane(lane smallint, script text, queries text[]) RETURNS text
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    query text;
    found text;
    answers text[] := '{}';
BEGIN
    EXECUTE script;
    FOREACH query IN ARRAY queries LOOP
        EXECUTE 'SELECT json_agg(r) FROM (' || query || ') AS r' INTO found;
        answers := answers || coalesce(found, '[]');
    END LOOP;
    RETURN '[' || array_to_string(answers, ',') || ']';
END $$
"""


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("seasons", "0008_lanes")]
    operations = [operation(IN_LANE)]
