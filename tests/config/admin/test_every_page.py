"""What must hold for all pages. They are taken from the URL table, so a new one cannot be forgotten."""

import re
from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, resolve, reverse
from django.utils import timezone
from redis import Redis

from config.access import keys
from leaderboard.models import Final, Webhook
from leaderboard.uploads.models import Upload
from leaderboard.webhooks import editing
from scores.corrections import disputes
from scores.models import Correction, Entry
from seasons.models import AuditEvent, Season
from tests.support import servers
from tests.support.admin_client import AdminClient, words
from tests.support.client import Board, ok, unique

NASTY = '"><img src=x onerror=alert(1)>'
LEAGUE = {"divisions": [NASTY, f"2{NASTY}"], "promote": 1}
# A count of a subquery with a LIMIT, or of Citus's shards, is bounded. OFFSET 0 only fixes a plan.
COUNTS_OR_SKIPS = re.compile(r"(?i)\bcount\s*\((?!\*\) FROM (\([^()]* LIMIT |pg_dist_))|\boffset\b(?! 0\b)")
FOR_OPERATORS = {
    *("new_season", "edit_season", "close", "finalize", "rebuild", "verify", "correct", "new_series", "edit_series"),
    *("reject_dispute", "decline", "new_key", "revoke_key", "new_webhook", "delete_webhook", "new_upload"),
    *("replace_secret", "dismiss", "season_board", "series_board", "delete_season", "delete_series"),
}
FOR_OPERATORS |= {"ban_player", "unban_player", "erase_player"}
DOWNLOADS = {"download", "download_workbook", "export_player"}
FOR_ADMINISTRATORS = {"logins", "new_login", "edit_login"}
POST_ONLY = {"resend"}
SUPPORT_MAY_POST = {"new_dispute", "dispute", "change_password", "second_factor"}


def _played(api, **fields):
    board = Board.create(api, name=NASTY, tiers=[{"name": NASTY, "max_rank": 1}], late_policy="review", **fields)
    board.send(NASTY, 70, event_id=NASTY, match_id=f"m{NASTY}", region=NASTY, metadata={NASTY: NASTY})
    board.apply(NASTY, 71, event_id=NASTY)
    board.fill({"fair": 50, "slow": 10})
    return board


@pytest.fixture(scope="module")
def world(api):
    """A live season and an amended one, with markup wherever a user can put text."""
    by = {"actor": NASTY, "now": timezone.now()}
    live, ended, series = _played(api), _played(api, league=LEAGUE), unique()
    ok(api.post("/internal/v1/players:batchUpsert", json={"players": [{"player_id": NASTY, "display_name": NASTY}]}))
    recurring = {"cron": "monthly", "league": LEAGUE}
    ok(api.post("/internal/v1/series", json={"series_id": series, "name": NASTY, **recurring}), 201)
    ended.close()
    ended.send(NASTY, 5, event_id=f"late{NASTY}")
    ended.correct("set_score", NASTY, score=1, reason=NASTY, evidence=f"https://x/{NASTY}", requested_by=NASTY)
    ended.settle()
    ok(ended.post("finals/1/payouts", {"reference": NASTY}), 201)
    grounds = {"reason": NASTY, "evidence": f"javascript:alert(1)\n{NASTY}"}
    dispute = disputes.open_dispute(ended.row, NASTY, event_ids=[NASTY], **grounds, **by)
    disputes.add_note(dispute, NASTY, **by)
    approval = disputes.uphold(dispute, **by)
    webhook = Webhook.objects.create(name=NASTY, url="https://rewards.example.com/", active=False)
    upload = Upload.objects.create(
        target=live.id, file_name=NASTY, size=1, options={"match_id": NASTY}, ended_at=by["now"], faults=[NASTY]
    )
    numbers = {
        **dict.fromkeys(("webhook", "replace_secret", "delete_webhook"), webhook.pk),
        "delivery": editing.send_test(webhook, **by).pk,
        "upload": upload.pk,
        **dict.fromkeys(("dispute", "reject_dispute"), dispute.pk),
        **dict.fromkeys(("approval", "decline"), approval.pk),
        "revoke_key": keys.create(NASTY, ["read"], actor="tests")[0].pk,
        "edit_login": AdminClient("Support").user.pk,
    }
    pages = []
    for name, (((_, params), *_), *_) in get_resolver().namespace_dict["rankbook"][1].reverse_dict.items():
        for board in [live, ended] if "slug" in params else [None]:
            if (
                isinstance(name, str)
                and name not in POST_ONLY
                and not (board is live and name in ("revision", "compare", *DOWNLOADS))
            ):
                known = {"slug": board and board.id, "revision": 1, "series_id": series, "number": numbers.get(name)}
                pages.append((name, reverse(f"rankbook:{name}", kwargs={param: known[param] for param in params})))
    assert len(pages) > 40
    yield SimpleNamespace(live=live, ended=ended, pages=pages)
    webhook.delete()
    upload.delete()


def visit(login, url):
    return login.client.get(url, {"id": NASTY, "q": NASTY[:9], "at": "2999-01-01T00:00"}, follow=True)


def test_every_page_shows_markup_as_text_and_neither_counts_nor_skips_rows(world, administrator):
    for name, url in world.pages:
        with CaptureQueriesContext(connection) as queries:
            reply = visit(administrator, url)
        assert reply.status_code == 200, url
        assert queries.captured_queries
        assert not [query["sql"] for query in queries if COUNTS_OR_SKIPS.search(query["sql"])], url
        if name not in DOWNLOADS:
            assert "<img src=x" not in reply.text and 'href="javascript:' not in reply.text, url
    assert words(visit(administrator, f"/admin/season/{world.ended.id}/player/")).count(NASTY) > 8


def test_cancel_is_a_link_to_the_page_that_a_form_belongs_to(world, administrator):
    belongs = {"new_season": "home", "correct": "player", "new_dispute": "player"}
    belongs |= {"reject_dispute": "dispute", "decline": "approval", "new_key": "keys", "revoke_key": "keys"}
    belongs |= {"new_series": "series", "edit_series": "series", "new_login": "logins", "edit_login": "logins"}
    belongs |= {"new_webhook": "webhooks", "delete_webhook": "webhooks", "new_upload": "uploads"}
    belongs |= {"second_factor": "home", "replace_secret": "webhook", "series_board": "edit_series"}
    belongs |= dict.fromkeys(("edit_season", "close", "rebuild", "verify", "delete_season"), "season")
    belongs |= {"delete_series": "series"}
    belongs |= dict.fromkeys(("ban_player", "unban_player", "erase_player"), "player_data")
    found = {
        name: resolve(link).url_name
        for name, url in world.pages
        if name not in DOWNLOADS
        for link in re.findall(r'href="([^"?]*)[^"]*">Cancel<', visit(administrator, url).text)
    }
    assert found == belongs


def test_the_server_refuses_support_all_but_reading_and_disputes(world, support):
    before = AuditEvent.objects.latest("id")
    for name, url in world.pages:
        assert visit(support, url).status_code == (403 if name in FOR_OPERATORS | FOR_ADMINISTRATORS else 200), url
        assert support.client.post(url).status_code == (200 if name in SUPPORT_MAY_POST else 403), url
    assert list(AuditEvent.objects.filter(pk__gt=before.pk).values_list("action", flat=True)) == ["player.exported"]


def test_only_an_administrator_manages_logins(world, operator):
    for url in (url for name, url in world.pages if name in FOR_ADMINISTRATORS):
        assert (operator.client.get(url).status_code, operator.client.post(url).status_code) == (403, 403)


def test_a_stranger_is_sent_to_the_login_and_a_login_without_a_role_sees_nothing(world, support):
    support.user.groups.clear()
    for _, url in world.pages:
        assert Client().get(url).url.startswith("/admin/login/"), url
        assert support.client.get(url).status_code == 403, url
    assert Client().get("/admin/", headers={"HX-Request": "true"}).headers["HX-Refresh"] == "true"


def test_a_change_needs_the_csrf_token(world, operator):
    operator.client.handler.enforce_csrf_checks = True
    assert operator.post(f"season/{world.live.id}/close/").status_code == 403
    assert world.live.row.state == "open"


def test_no_table_editor_exists_for_a_permanent_record_or_a_season(stores):
    assert not [model for model in (Entry, Correction, Final, AuditEvent, Season) if admin.site.is_registered(model)]


@pytest.mark.parametrize("junk", ["\x00", "9" * 40, "0001-01-01T00:00+14:00"])
def test_junk_in_a_query_is_never_a_server_error(world, operator, junk):
    for name in ("id", "q", "at", "after", "season", "series", "player", "since", "old", "dispute"):
        asks = {
            "id": ("player", "past_rank", "correct", "new_dispute"),
            "q": ("players", "deliveries"),
            "at": ("past_rank",),
        }
        asks |= {"series": ("seasons",), "old": ("compare",), "dispute": ("correct",)}
        asks |= {"after": ("audit", "player", "revision", "compare"), "season": ("held", "audit", "players")}
        for url in (url for page, url in world.pages if page in asks.get(name, ("audit",))):
            assert operator.client.get(url, {"id": "fair", "q": "f", name: junk}).status_code < 500, (url, name)


def test_without_redis_the_pages_still_show_what_postgresql_knows(world, operator, settings):
    with servers.redis() as gone:
        pass
    settings.INDEX_REDIS_URL = gone.url
    settings.CACHES = {"default": {**settings.CACHES["default"], "LOCATION": gone.url}}
    assert "Redis does not answer" in operator.read("")
    season = operator.read(f"season/{world.live.id}/")
    assert "Redis does not answer" in season and "slow Result 10" in season
    assert "Score 50" in operator.read(f"season/{world.live.id}/player/", id="fair")
    assert "Rank 2 of 3" in operator.read(
        f"season/{world.live.id}/player/past-rank/", id="fair", at=timezone.now().isoformat()
    )
    assert "Rank in revision 2 1 of 3" in operator.read(f"season/{world.ended.id}/player/", id="fair")


def test_a_lost_index_is_named_and_no_rank_is_made_up(season, operator, redis_server):
    season.fill({"mia": 5})
    with Redis.from_url(redis_server.url) as redis:
        assert redis.delete(*redis.keys(f"*{season.row.uid}*"))
    page = operator.read(f"season/{season.id}/player/", id="mia")
    assert "being rebuilt" in page and "Rank – Score 5" in page
