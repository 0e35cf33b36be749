from django.db import migrations

from seasons.common.brief_locks import operation

# A DeletedId lets a season's rows be deleted. It can be stored only for a season that may go, and that then does go.
DELETED_IDS = """
CREATE OR REPLACE FUNCTION rankbook_check_deletable() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    season seasons_season := (SELECT seasons_season FROM seasons_season WHERE slug = NEW.slug);
    has_entries boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM scores_entry WHERE season_id = %L)', season.id) INTO has_entries;
    has_entries := has_entries OR EXISTS (
        SELECT FROM leaderboard_archive WHERE season_id = season.id AND manifest #>> '{entries,content,rows}' <> '0'
    );
    IF NEW.season_pk IS DISTINCT FROM season.id OR (has_entries AND NOT season.test) THEN
        RAISE EXCEPTION '% cannot be deleted: this record is permanent', NEW.slug
            USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER only_deletable BEFORE INSERT ON seasons_deletedid FOR EACH ROW
EXECUTE FUNCTION rankbook_check_deletable();
CREATE OR REPLACE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON seasons_deletedid
EXECUTE FUNCTION rankbook_refuse();

CREATE OR REPLACE FUNCTION rankbook_check_id_is_free() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM seasons_deletedid WHERE slug = NEW.slug) AND (
        EXISTS (SELECT FROM seasons_season WHERE slug = NEW.slug)
        OR EXISTS (SELECT FROM seasons_series WHERE slug = NEW.slug)
    ) THEN
        RAISE EXCEPTION '% cannot be both deleted and in use', NEW.slug
            USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NULL;
END $$;
DROP TRIGGER IF EXISTS deleted_whole ON seasons_deletedid;
CREATE CONSTRAINT TRIGGER deleted_whole AFTER INSERT ON seasons_deletedid INITIALLY DEFERRED FOR EACH ROW
EXECUTE FUNCTION rankbook_check_id_is_free();
"""
SEASONS_AND_SERIES = """
CREATE OR REPLACE TRIGGER id_is_free AFTER INSERT ON {table} FOR EACH ROW
EXECUTE FUNCTION rankbook_check_id_is_free();
CREATE OR REPLACE TRIGGER test_is_fixed BEFORE UPDATE OF test ON {table} FOR EACH ROW WHEN (NEW.test <> OLD.test)
EXECUTE FUNCTION rankbook_refuse()
"""

# Most guards refuse a whole statement. On a table that has `only_deleted_seasons`, they leave a DELETE to that trigger.
FUNCTIONS = """
CREATE OR REPLACE FUNCTION rankbook_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND TG_LEVEL = 'STATEMENT'
        AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'only_deleted_seasons')
    THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION '% on % is not allowed: this record is permanent', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'integrity_constraint_violation';
END $$;

CREATE OR REPLACE FUNCTION rankbook_is_deleted(season bigint) RETURNS boolean LANGUAGE sql
AS 'SELECT EXISTS (SELECT FROM seasons_deletedid WHERE season_pk = season)';
CREATE OR REPLACE FUNCTION rankbook_season_of_dispute(dispute bigint) RETURNS bigint LANGUAGE sql
AS 'SELECT season_id FROM scores_dispute WHERE id = dispute';
CREATE OR REPLACE FUNCTION rankbook_season_of_final(final bigint) RETURNS bigint LANGUAGE sql
AS 'SELECT season_id FROM leaderboard_final WHERE id = final';
CREATE OR REPLACE FUNCTION rankbook_season_of_payout(payout bigint) RETURNS bigint LANGUAGE sql
AS 'SELECT rankbook_season_of_final(final_id) FROM leaderboard_payout WHERE id = payout'
"""
GUARD = """
CREATE OR REPLACE TRIGGER only_deleted_seasons BEFORE DELETE ON {table} FOR EACH ROW
WHEN (NOT rankbook_is_deleted({season})) EXECUTE FUNCTION rankbook_refuse()
"""
SEASON_OF_ROW = {
    "seasons_season": "OLD.id",
    "seasons_epoch": "OLD.season_id",
    "seasons_boardinuse": "OLD.season_id",
    "scores_correction": "OLD.season_id",
    "scores_dispute": "OLD.season_id",
    "scores_disputenote": "rankbook_season_of_dispute(OLD.dispute_id)",
    "scores_approval": "OLD.season_id",
    "leaderboard_final": "OLD.season_id",
    "leaderboard_finalchunk": "OLD.season_id",
    "leaderboard_finalchange": "OLD.season_id",
    "leaderboard_finalsection": "OLD.season_id",
    "leaderboard_payout": "rankbook_season_of_final(OLD.final_id)",
    "leaderboard_payoutvoid": "rankbook_season_of_payout(OLD.payout_id)",
    "leaderboard_seat": "OLD.season_id",
    "leaderboard_verification": "OLD.season_id",
}


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("leaderboard", "0009_leagues"), ("seasons", "0007_deletion")]
    operations = [
        operation(DELETED_IDS),
        operation(FUNCTIONS),
        *(operation(SEASONS_AND_SERIES.format(table=table)) for table in ("seasons_season", "seasons_series")),
        *(operation(GUARD.format(table=table, season=season)) for table, season in SEASON_OF_ROW.items()),
    ]
