"""Citus refuses a subquery without columns, so the check that a season may be deleted now selects one."""

from django.db import migrations

FUNCTION = """
CREATE OR REPLACE FUNCTION rankbook_check_deletable() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    season seasons_season := (SELECT seasons_season FROM seasons_season WHERE slug = NEW.slug);
    has_entries boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT 1 FROM scores_entry WHERE season_id = %L)', season.id) INTO has_entries;
    has_entries := has_entries OR EXISTS (
        SELECT FROM leaderboard_archive WHERE season_id = season.id AND manifest #>> '{entries,content,rows}' <> '0'
    );
    IF NEW.season_pk IS DISTINCT FROM season.id OR (has_entries AND NOT season.test) THEN
        RAISE EXCEPTION '% cannot be deleted: this record is permanent', NEW.slug
            USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NEW;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0010_deletion_guards")]
    operations = [migrations.RunSQL([FUNCTION])]
