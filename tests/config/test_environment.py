"""How the environment's text becomes settings."""

import json
import subprocess
import sys

from tests.support.stack import clean_environment


def settings_from(home, variables):
    script = "import json, config.settings as s; print(json.dumps(vars(s), default=str, skipkeys=True))"
    env = {**clean_environment(), "RANKBOOK_HOME": str(home), **variables}
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=env))


def test_a_dollar_in_a_secret_is_text(tmp_path):
    given = {
        "SECRET_KEY": "$k3y\\$HOME$",
        "DATABASE_URL": "postgresql://rankbook:$HOME%40$@127.0.0.1/rankbook",
        "REDIS_URL": "redis://:$HOME@127.0.0.1/0",
        "RANKBOOK_KAFKA_GROUP": "$Default",
        "RANKBOOK_KAFKA_OPTIONS": '{"sasl.username": "$ConnectionString", "sasl.password": "$HOME"}',
    }
    settings = settings_from(tmp_path, given)
    assert {name: settings[name] for name in given} == given
    assert settings["DATABASES"]["default"]["PASSWORD"] == "$HOME@$"


def test_a_value_that_names_another_variable_stands_for_it(tmp_path):
    given = {"SECRET_KEY": "$FROM_VAULT", "FROM_VAULT": "$k3y", "RANKBOOK_BUCKET_LIMIT": "$LIMIT", "LIMIT": "70"}
    settings = settings_from(tmp_path, given)
    assert (settings["SECRET_KEY"], settings["RANKBOOK_BUCKET_LIMIT"]) == ("$k3y", 70)
