"""RFC 3339 allows offsets of up to 23:59, and PostgreSQL only up to 15:59. So every time reaches it in UTC."""

import io
from datetime import UTC, datetime

from django.core.management import call_command

from config.access.models import ApiKey
from tests.support.admin_client import AdminClient, words
from tests.support.client import ok, unique

PAST, FUTURE = "2000-01-01T15:44:21-16:37", "2999-01-02T00:00:00+23:00"


def test_a_past_rank_takes_any_offset(season):
    season.fill({"mia": 5})
    assert ok(season.audit("players/mia/rank", at=PAST))["leaderboard_version"] == 0


def test_a_keys_expiry_takes_any_offset(stores):
    call_command("create_key", name := unique("key"), "--scope=read", f"--expires={FUTURE}", stdout=io.StringIO())
    assert ApiKey.objects.get(name=name).expires_at == datetime(2999, 1, 1, 1, tzinfo=UTC)


def test_the_admins_forms_take_any_offset(season):
    client = AdminClient("Support").client
    assert "season.created" in words(client.get("/admin/audit/", {"season": season.id, "since": PAST}))
    assert "season.created" not in words(client.get("/admin/audit/", {"season": season.id, "since": FUTURE}))
