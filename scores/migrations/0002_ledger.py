from django.db import migrations

# Fixed-width columns come first, so that rows carry no padding.
LEDGER = """
CREATE SEQUENCE scores_entry_id;
CREATE TABLE scores_entry (
    id bigint NOT NULL DEFAULT nextval('scores_entry_id'),
    season_id bigint NOT NULL,
    epoch bigint NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    score_version bigint NOT NULL,
    score bigint,
    finished_at timestamptz,
    sent_version bigint,
    old_score bigint,
    old_achieved_at timestamptz,
    new_score bigint,
    new_achieved_at timestamptz,
    time_sent boolean NOT NULL,
    old_banned boolean NOT NULL,
    new_banned boolean NOT NULL,
    kind text COLLATE "C" NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    event_id text COLLATE "C",
    match_id text COLLATE "C",
    correction_id text COLLATE "C",
    region text COLLATE "C",
    old_region text COLLATE "C",
    new_region text COLLATE "C",
    metadata jsonb
) PARTITION BY LIST (season_id);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE ON scores_entry FOR EACH ROW EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON scores_entry EXECUTE FUNCTION rankbook_refuse();

CREATE TABLE scores_standing (
    season_id bigint NOT NULL,
    epoch bigint NOT NULL,
    score_version bigint NOT NULL,
    score bigint,
    achieved_at timestamptz,
    nonzero boolean NOT NULL,
    banned boolean NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    event_id text COLLATE "C",
    region text COLLATE "C",
    correction_id text COLLATE "C"
) PARTITION BY LIST (season_id);

CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON scores_correction EXECUTE FUNCTION rankbook_refuse();
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON scores_refusal EXECUTE FUNCTION rankbook_refuse();
"""


class Migration(migrations.Migration):
    dependencies = [("scores", "0001_initial"), ("seasons", "0002_guards")]
    operations = [migrations.RunSQL([LEDGER])]
