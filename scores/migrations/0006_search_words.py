"""The words by which players are found. See scores.players.search. Every step may be repeated."""

from typing import Any

from django.db import migrations, transaction

from seasons.common import brief_locks

BATCH = 2000
COLLATIONS = ("default", "und-x-icu", "C.utf8", "en_US.utf8", "en_US.UTF-8")

# Text is decomposed and lowered. Then the accents and points of Latin, Greek, Cyrillic, Hebrew, Arabic and kana go,
# and letters that do not decompose get their plain spelling. Text with no letter or digit is one word.
WORDS = r"""
CREATE OR REPLACE FUNCTION rankbook_words(typed text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    plain text COLLATE "{collation}" := lower(typed COLLATE "C");
    words text[];
BEGIN
    IF octet_length(plain) > length(plain) THEN
        plain := normalize(plain, NFKD);
        plain := regexp_replace(lower(plain), '[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u05c7\u0640\u064b-\u065f\u0670'
            '\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\u3099\u309a\ufe00-\ufe0f]', '', 'g');
        plain := translate(plain, 'øłđðħŧıς', 'olddhtiσ');
        plain := replace(replace(replace(replace(plain, 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th');
    END IF;
    -- A word of a tsvector has at most 2,046 bytes.
    plain := left(plain, 500);
    words := string_to_array(btrim(regexp_replace(plain, '[^[:alnum:]]+', ' ', 'g')), ' ');
    RETURN CASE WHEN cardinality(words) > 0 THEN words ELSE array_remove(ARRAY[btrim(plain)], '') END;
END $$
"""

# `source` is 'profile', 'id' or 'refused:<season>'. Nothing is unique, so two writers who meet the same new player
# each add a row, and neither waits for the other.
TABLE = """
CREATE TABLE IF NOT EXISTS scores_searchwords (
    player_id text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    words tsvector NOT NULL
);
CREATE INDEX IF NOT EXISTS search_words_by_player ON scores_searchwords (player_id);
CREATE INDEX IF NOT EXISTS search_words_by_word ON scores_searchwords USING gin (words)
    WITH (gin_pending_list_limit = 512);

-- Without enable_seqscan = off, a connection would keep the plan that it made while the table was small.
CREATE OR REPLACE FUNCTION rankbook_index_id() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    own text := CASE TG_TABLE_NAME WHEN 'scores_refusal' THEN 'refused:' || NEW.season_id ELSE 'id' END;
BEGIN
    INSERT INTO scores_searchwords SELECT NEW.player_id, own, array_to_tsvector(rankbook_words(NEW.player_id))
    WHERE NOT EXISTS (SELECT FROM scores_searchwords WHERE player_id = NEW.player_id AND source IN ('id', own));
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION rankbook_unindex_refused() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM scores_searchwords WHERE player_id = OLD.player_id AND source = 'refused:' || OLD.season_id
        AND NOT EXISTS (SELECT FROM scores_refusal WHERE season_id = OLD.season_id AND player_id = OLD.player_id);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION rankbook_profile_words(player_id text, display_name text) RETURNS tsvector LANGUAGE sql
IMMUTABLE AS 'SELECT array_to_tsvector(rankbook_words(player_id) || rankbook_words(display_name))';

CREATE OR REPLACE FUNCTION rankbook_index_profile() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM scores_searchwords WHERE player_id = OLD.player_id AND source = 'profile';
    END IF;
    IF NEW.display_name IS NOT NULL THEN
        INSERT INTO scores_searchwords
        VALUES (NEW.player_id, 'profile', rankbook_profile_words(NEW.player_id, NEW.display_name));
    END IF;
    RETURN NULL;
END $$;
"""

TRIGGERS = [
    ("index_id", "INSERT ON scores_standing", "true", "rankbook_index_id"),
    ("index_id", "INSERT ON scores_lateresult", "true", "rankbook_index_id"),
    ("index_id", "INSERT ON scores_refusal", "NEW.season_id IS NOT NULL AND NEW.player_id <> ''", "rankbook_index_id"),
    ("unindex_id", "DELETE ON scores_refusal", "true", "rankbook_unindex_refused"),
    ("index_name", "INSERT OR DELETE ON scores_profile", "true", "rankbook_index_profile"),
    (
        "index_new_name",
        "UPDATE ON scores_profile",
        "OLD.display_name IS DISTINCT FROM NEW.display_name",
        "rankbook_index_profile",
    ),
]

# An archived season's players are only in its final's rows.
TABLES_OF_PLAYERS = """
SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = 'scores_standing'::regclass
UNION ALL
SELECT inhrelid::regclass::text FROM pg_inherits JOIN seasons_season AS season
    ON inhrelid::regclass::text ~ ('leaderboard_finalrow_' || season.id || '_')
WHERE inhparent = 'leaderboard_finalrow'::regclass AND season.archived_at IS NOT NULL
"""
NEXT_KEYS = "SELECT {key} FROM {table} WHERE {key} > %s ORDER BY {key} LIMIT %s {lock}"
ADD_WORDS = """
INSERT INTO scores_searchwords
SELECT player_id, source, {words} FROM (
    SELECT DISTINCT {columns} FROM {table} WHERE {key} = ANY (%s) AND player_id <> ''
) AS batch
WHERE {wanted} AND NOT EXISTS (
    SELECT FROM scores_searchwords AS known WHERE known.player_id = batch.player_id AND known.source IN ({same})
    OFFSET 0
)
"""
IDS = {
    "key": "player_id",
    "columns": "player_id, 'id' AS source",
    "words": "array_to_tsvector(rankbook_words(player_id))",
    "wanted": "source IS NOT NULL",
    "same": "'id', batch.source",
    "lock": "",
}
PROFILES = {
    "table": "scores_profile",
    "key": "player_id",
    "columns": "player_id, display_name, 'profile' AS source",
    "words": "rankbook_profile_words(player_id, display_name)",
    "wanted": "display_name IS NOT NULL",
    "same": "'profile'",
    "lock": "FOR SHARE",  # A name that is erased meanwhile must not be copied.
}


def create(apps: Any, schema_editor: Any) -> None:
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(WORDS.replace("{collation}", _collation(cursor)))
        cursor.execute(TABLE)
        for name, event, condition, function in TRIGGERS:
            trigger = f"{name} AFTER {event} FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION {function}()"
            brief_locks.execute(f"CREATE OR REPLACE TRIGGER {trigger}")


def _collation(cursor: Any) -> str:
    """The first that knows the letters of every script. That of a database with the locale C knows only ASCII."""
    cursor.execute("SELECT collname FROM pg_collation WHERE collencoding IN (-1, pg_char_to_encoding('UTF8'))")
    installed = {name for (name,) in cursor.fetchall()}
    for name in COLLATIONS:
        if name in installed:
            cursor.execute(f"""SELECT lower('IЖ山' COLLATE "{name}") ~ '^iж[[:alnum:]]$'""")
            if cursor.fetchone()[0]:
                return name
    raise RuntimeError("This PostgreSQL has no Unicode collation. Install ICU or a UTF-8 locale, such as C.UTF-8.")


def add_known_players(apps: Any, schema_editor: Any) -> None:
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(TABLES_OF_PLAYERS)
        for (table,) in cursor.fetchall():
            _in_batches(cursor, {**IDS, "table": table})
        _in_batches(cursor, {**IDS, "table": "scores_lateresult", "key": "id"})
        refused = "player_id, 'refused:' || season_id AS source"
        _in_batches(cursor, {**IDS, "table": "scores_refusal", "key": "id", "columns": refused})
        _in_batches(cursor, PROFILES)
        cursor.execute("ANALYZE scores_searchwords")


def _in_batches(cursor: Any, parts: dict[str, str]) -> None:
    after = 0 if parts["key"] == "id" else ""
    while True:
        with transaction.atomic():
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
            cursor.execute(NEXT_KEYS.format_map(parts), [after, BATCH])
            if not (keys := [key for (key,) in cursor.fetchall()]):
                return
            cursor.execute(ADD_WORDS.format_map(parts), [keys])
        after = keys[-1]


class Migration(migrations.Migration):
    atomic = False  # The words are copied in small batches while writes go on.
    dependencies = [("scores", "0005_refusal_and_late_result_indexes"), ("leaderboard", "0002_final_rows")]
    operations = [
        migrations.RunPython(create),
        migrations.RunPython(add_known_players),
        migrations.RunSQL(
            "DROP INDEX CONCURRENTLY IF EXISTS profile_by_name",
            state_operations=[migrations.RemoveIndex("profile", "profile_by_name")],
        ),
    ]
