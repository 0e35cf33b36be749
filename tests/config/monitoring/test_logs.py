import json
import logging
import sys

import pytest

from config.monitoring import logs

SECRETS = {
    "rb_0123456" + "abcdef01" * 5 + "9": "abcdef01",
    "Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtaWEifQ.c2lnbmVk-_x": "c2lnbmVk",
    "whsec_c2VjcmV0c2VjcmV0": "c2VjcmV0",
    "postgresql://rankbook:hunter2@db/rankbook": "hunter2",
    "redis://:hunter2@redis:6379/0": "hunter2",
    "host=db password=hunter2 user=me": "hunter2",
}


def record(message, level=logging.WARNING, **facts):
    return logging.makeLogRecord({"name": "leaderboard", "msg": message, "levelno": level, **facts})


@pytest.mark.parametrize("formatter", [logs.Text(), logs.Json()])
@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_reaches_the_log_neither_in_a_message_nor_in_a_traceback(formatter, text):
    try:
        raise ValueError(f"cannot use {text}")
    except ValueError:
        line = formatter.format(record(f"failed with {text}", exc_info=sys.exc_info(), args=(), kwargs={"key": text}))
    assert "failed with" in line and "cannot use" in line
    assert SECRETS[text] not in line


def test_a_json_line_stays_one_line_whatever_a_user_typed():
    line = logs.Json().format(record('a\n{"level": "ERROR"}'))
    assert "\n" not in line
    assert json.loads(line)["message"] == 'a\n{"level": "ERROR"}'


def test_a_repeated_warning_is_logged_once_and_a_repeated_error_every_time():
    quiet = logs.Quiet()
    assert [quiet.filter(record(message)) for message in ("down", "down", "other")] == [True, False, True]
    assert all(quiet.filter(record("bug", logging.ERROR)) for _ in range(2))
