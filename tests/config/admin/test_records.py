"""A player's page, the keys and the audit trail each tell their whole story."""

import html
import re
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from config.access.models import ApiKey
from scores.models import LateResult
from seasons import epochs
from tests.seasons.conftest import clock, make_series  # noqa: F401
from tests.support.admin_client import words
from tests.support.client import code, ok, player_path, unique


def page_of(login, season, player):
    return login.read(f"season/{season.id}/player/", id=player)


def follow(login, season, player, label):
    """Open the link with this label on the player's page."""
    page = login.get(f"season/{season.id}/player/", id=player).text
    link = re.search(rf'href="/admin/([^"]*)">(?:<span[^>]*>\w+</span> )?{label}', page)[1]
    return login.get(html.unescape(link))


@pytest.fixture
def later_period(make_series, clock):  # noqa: F811
    """A period that was made after the player `cheat` was banned from its series."""
    series = make_series()
    series.period("2024-03-01").correct("ban", "cheat", whole_series=True, reason="An aimbot.")
    clock.run_to("2024-03-02T10:00")
    clock.run_to("2024-03-03T10:00")
    return series.period("2024-03-03")


def test_a_series_ban_shows_in_a_later_period_and_keeps_its_own_date(later_period, operator):
    told = "Banned from the whole series on 2024-03-01 10:00:00"
    before = page_of(operator, later_period, "cheat")
    assert told in before and "An aimbot." in before and "Unban" in before
    later_period.send("cheat", 5)
    assert told in page_of(operator, later_period, "cheat")
    ban, result = ok(later_period.audit("players/cheat/history"))["entries"]
    assert (ban["kind"], ban["at"], result["kind"]) == ("ban", "2024-03-01T10:00:00Z", "result")
    assert ban["detail"].endswith("-2024-03-01.")


def test_a_series_ban_is_lifted_in_a_period_where_the_player_has_not_played(later_period, operator, clock):  # noqa: F811
    form = follow(operator, later_period, "cheat", "Unban").context["form"]
    assert form["whole_series"].value()
    operator.confirm(operator.preview(later_period, "unban", "cheat", whole_series="on"))
    assert "Banned from the whole series on" not in page_of(operator, later_period, "cheat")
    later_period.fill({"cheat": 5})
    assert later_period.rank("cheat")["rank"] == 1


def test_a_result_out_of_range_shows_on_the_players_page(make_season, support):
    season = make_season(max_score=100)
    assert code(season.apply("mia", 9000)) == (400, "invalid")
    page = page_of(support, season, "mia")
    assert "Refused" in page and "9,000" in page and "100" in page and "Nothing was received" not in page


def test_a_rejected_held_result_shows_why_it_was_held_and_who_rejected_it_when_and_why(make_season, support):
    season = make_season(late_policy="review")
    season.close()
    season.apply("mia", 5)
    held = LateResult.objects.get(season=season.row)
    ok(season.post(f"held/{held.pk}:reject", {"reason": "A replayed match."}))
    held.refresh_from_db()
    (entry,) = ok(season.audit("players/mia/history"))["entries"]
    assert (entry["reason"], entry["decided_by"]) == ("A replayed match.", "key:tests") and entry["why_held"]
    page = page_of(support, season, "mia")
    assert f"Rejected by key:tests on {held.decided_at:%Y-%m-%d %H:%M:%S} A replayed match." in page
    assert entry["why_held"] in page


def test_a_ban_that_waits_for_approval_shows_on_the_players_page(season, operator):
    season.fill({"mia": 5})
    season.close()
    approval = operator.confirm(operator.preview(season, "ban", "mia")).wsgi_request.path
    assert f'href="{approval}"' in operator.get(f"season/{season.id}/player/", id="mia").text


@pytest.mark.parametrize(
    ("tiers", "told"),
    [
        ([{"name": "wide", "max_rank": 5}, {"name": "narrow", "max_rank": 2}], "wide, needs rank 5 or better in"),
        ([{"name": "near", "score": 25}, {"name": "far", "max_rank": 2}], "near, needs a score of 25 or better in"),
        ([{"name": "near", "max_rank": 8}, {"name": "far", "score": 90}], "near, needs rank 8 or better in"),
        ([{"name": "near", "score": 500}, {"name": "far", "score": 900}], "near, needs a score of 500 or better in"),
        (
            [{"name": "half", "top_percent": 50, "score": 30}],
            "half, needs the top 50% (among 10 players, that is rank 5 or better) and a score of 30 or better in",
        ),
        ([{"name": "rare", "top_percent": 1}], "rare, needs the top 1% (among 10 players, that is nobody) in"),
    ],
)
def test_why_no_tier_names_the_nearest_tier_and_its_own_rule(make_season, support, tiers, told):
    season = make_season(tiers=tiers)
    season.fill({f"p{n}": 10 * n for n in range(1, 11)})
    for step in (season.publish, season.close):
        step()
        assert f"Why no tier? The nearest, {told}" in page_of(support, season, "p2")


def test_the_nearest_tier_follows_the_seasons_order(make_season, support):
    season = make_season(order="asc", tiers=[{"name": "near", "score": 8}, {"name": "far", "score": 3}])
    season.fill({"mia": 10})
    assert "The nearest, near, needs a score of 8 or better" in page_of(support, season, "mia")


def test_the_headline_says_when_the_paid_revision_gave_another_tier(make_season, support):
    season = make_season(tiers=[{"name": "gold", "max_rank": 1}])
    season.fill({"cheat": 9, "mia": 5, "zed": 1})
    season.close()
    season.correct("ban", "cheat")
    season.settle()
    assert "paid as" not in page_of(support, season, "mia")
    ok(season.post("finals/1/payouts", {"reference": "batch-1"}), 201)
    page = page_of(support, season, "mia")
    assert "Tier gold paid as no tier" in page and "paid on revision 1, which gave this player no tier" in page
    assert "Tier None paid as gold" in page_of(support, season, "cheat")
    assert "paid as" not in page_of(support, season, "zed")


def test_a_rank_at_a_future_time_is_refused(season, support):
    season.fill({"mia": 5})
    now, path = timezone.now(), f"season/{season.id}/player/past-rank/"
    later = (now + timedelta(minutes=1)).isoformat()
    assert code(season.audit("players/mia/rank", at=later)) == (400, "invalid")
    assert support.read(path, id="mia", at=later) == "That time is in the future, so it has no rank yet."
    assert "Rank 1 of 1" in support.read(path, id="mia", at=now.isoformat())


def test_a_past_rank_that_meets_its_time_limit_says_so_and_works_again(season, support, settings, postgres_server):
    season.send("mia", 5)
    epochs.seal(season.row)  # With no version published, the whole ledger is read.
    path, asked = f"season/{season.id}/player/past-rank/", {"id": "mia", "at": timezone.now().isoformat()}
    settings.RANKBOOK_PAST_RANK_SECONDS, limit = 0.001, settings.RANKBOOK_PAST_RANK_SECONDS
    with psycopg.connect(postgres_server.url) as other:
        # A long ledger that never commits: it takes time to read, and changes no rank.
        other.execute(
            "INSERT INTO scores_entry (season_id, epoch, score_version, time_sent, old_banned, new_banned, kind,"
            " player_id) SELECT %s, 1, 0, false, false, false, 'repair', 'filler' FROM generate_series(1, 100000)",
            [season.row.pk],
        )
        stopped = support.read(path, **asked)
        other.rollback()
    assert "took more than 0.001 s" in stopped and "Not on the board" not in stopped
    settings.RANKBOOK_PAST_RANK_SECONDS = limit
    assert "Rank 1 of 1" in support.read(path, **asked)


def test_a_profiles_other_region_is_shown_with_the_move(api, season, operator, support):
    player = unique("p")
    season.send(player, 5, region="EU")
    ok(api.put(f"/internal/v1/{player_path(player)}", json={"region": "NA & more"}))
    told = "profile names the region NA & more, but this season has them in EU."
    assert told in page_of(support, season, player) and "Move them" not in page_of(support, season, player)
    form = follow(operator, season, player, "Move them").context["form"]
    assert [form[name].value() for name in ("kind", "players", "region")] == ["set_region", player, "NA & more"]
    operator.confirm(operator.preview(season, "set_region", player, region="NA & more"))
    assert "profile names" not in page_of(operator, season, player)


def test_a_key_names_its_maker_and_switching_that_login_off_names_the_key(operator, administrator):
    name, path = unique("key"), f"logins/{operator.user.pk}/"
    operator.post("keys/new/", name=name, scopes="read")
    assert name in administrator.read(path)
    assert f"go on working while the login is off: {name}" in administrator.post(path, role="Operator").text
    assert f"{operator.name} Switched off" in administrator.read("keys/")
    revoke = f"keys/{ApiKey.objects.get(name=name).pk}/revoke/"
    assert "The key is revoked." in administrator.post(revoke).text
    assert "The key was already revoked." in administrator.post(revoke).text
    assert name not in words(administrator.get(path))


def test_the_audit_filter_matches_any_word_of_an_action(season, support):
    season.send("mia", 5)
    season.correct("ban", "mia")
    season.correct("unban", "mia")
    season.correct("set_score", "mia", score=1)
    expected = {"ban": "ban", "Unban": "unban", "correction.ban": "ban", "score": "set_score"}
    for text, kind in expected.items():
        assert re.findall(r"correction\.(\w+)", support.read("audit/", season=season.id, action=text)) == [kind]
