import hashlib
import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from leaderboard.jobs import progress
from leaderboard.models import Publication
from seasons import lifecycle
from seasons.common.errors import Problem
from seasons.models import AuditEvent, Season, Series
from tests.support.admin_client import words
from tests.support.client import Board, ok, unique

RULES = {"order": "desc", "policy": "best", "ties": "shared", "min_score": 0, "max_score": 100, "grace_seconds": 60}
RULES |= {"late_policy": "reject", "finalize": "auto"}


def rules(*tiers, **fields):
    cells = {f"tiers-{row}-{name}": value for row, tier in enumerate(tiers) for name, value in tier.items()}
    return {**RULES, "tiers-TOTAL_FORMS": len(tiers), "tiers-INITIAL_FORMS": 0, **cells, **fields}


def actions(season, login):
    return list(AuditEvent.objects.filter(season=season.row, actor=login.name).values_list("action", flat=True))


def offered(login, season):
    return set(
        re.findall(
            rf"/season/{season.id}/(close|finalize|rebuild|correct|edit)/", login.get(f"season/{season.id}/").text
        )
    )


def test_a_season_is_made_with_its_tiers_and_a_typed_state_is_ignored(api, operator):
    season = Board(api, unique())
    tiers = [{"name": "gold", "max_rank": 3}, {}, {"name": "silver", "top_percent": "0.5", "score": 0}]
    operator.post("seasons/new/", **rules(*tiers, season_id=season.id, state="final", ends_at="2999-01-01T10:00"))
    made = ok(season.get(""))
    assert made["tiers"] == [{"name": "gold", "max_rank": 3}, {"name": "silver", "top_percent": 0.5, "score": 0}]
    assert (made["state"], made["ends_at"]) == ("open", "2999-01-01T10:00:00Z")
    assert actions(season, operator) == ["season.created"]


def test_an_edit_leaves_the_fixed_rules_and_untouched_times_alone(make_season, administrator):
    season = make_season(ends_at="2999-01-01T10:00:00.5Z", public=True, tiers=[{"name": "gold", "max_rank": 1}])
    sent = rules(name="New", order="asc", season_id="other", state="final", ends_at="2999-01-01T10:00:00")
    assert "saved" in words(administrator.post(f"season/{season.id}/edit/", **sent))
    row = season.row
    assert (row.name, row.order, row.state, row.tiers, row.public) == ("New", "desc", "open", [], False)
    assert row.ends_at.microsecond == 500_000


def test_an_end_in_the_past_does_not_close_a_season_but_an_ended_one_can_be_renamed(make_season, operator):
    season, ended = make_season(), make_season(ends_at="2020-01-01T00:00:00.5Z")
    refused = operator.post(f"season/{season.id}/edit/", **rules(ends_at="2020-01-01T00:00"))
    assert "That time has passed" in words(refused) and season.row.ends_at is None
    operator.post(f"season/{ended.id}/edit/", **rules(name="New", ends_at="2020-01-01T00:00"))
    assert ended.row.name == "New"


@pytest.mark.parametrize("change", [rules(grace_seconds=5), rules({"name": "gold", "max_rank": 1})])
@pytest.mark.parametrize("model", [Season, Series])
def test_a_form_opened_before_somebody_elses_edit_does_not_undo_it(operator, second, model, change):
    slug, calendar = unique(), {"cron": "daily", "timezone": "UTC"}
    new, edit = ("seasons/new/", f"season/{slug}/edit/") if model is Season else ("series/new/", f"series/{slug}/edit/")
    assert "is saved" in words(operator.send(operator.get(new), **rules(season_id=slug, series_id=slug), **calendar))
    opened = operator.get(edit)
    assert "is saved" in words(second.send(second.get(edit), **change, **calendar))
    theirs = model.objects.values().get(slug=slug)
    assert "changed after you opened it" in words(operator.send(opened, **rules(name="Mine"), **calendar))
    assert model.objects.values().get(slug=slug) == theirs
    assert "is saved" in words(operator.send(operator.get(edit), **rules(name="Mine"), **calendar))


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        (rules({"name": "gold"}), "Tier 1: give it a rank, a percentage or a score"),
        (rules({"name": "a", "score": 1}, {"max_rank": 3}), "Tier 2 name: must be"),
        (rules({"name": "a", "top_percent": 0}), "Tier 1 top_percent"),
        (rules({"name": "a", "max_rank": "x"}), "Enter a whole number"),
        (rules(min_score=500), "Must not be above max_score"),
        (rules(late_policy="next_season"), "Is required when"),
        (rules(starts_at="2999-01-02T00:00", ends_at="2999-01-01T00:00"), "Must be after starts_at"),
        (rules(ends_at="2020-01-01T00:00"), "That time has passed"),
    ],
)
def test_bad_rules_are_refused_with_the_reason(operator, sent, told):
    slug = unique()
    assert told in words(operator.post("seasons/new/", season_id=slug, **sent))
    assert not Season.objects.filter(slug=slug).exists()


def test_a_series_needs_a_good_cron_line_and_time_zone(operator):
    slug = unique()

    def send(cron, zone, path="series/new/", **more):
        return words(operator.post(path, **rules(series_id=slug, cron=cron, timezone=zone, **more)))

    assert "Give five fields" in send("often", "UTC")
    assert "daily at most" in send("* * * * *", "UTC")
    assert "is not an IANA name" in send("daily", "Berlin")
    assert not Series.objects.filter(slug=slug).exists()
    assert "is saved" in send("0 18 * * 5", "Europe/Berlin", active="on")
    assert sorted(Season.objects.filter(series__slug=slug).values_list("state", flat=True)) == ["open", "scheduled"]
    assert "is saved" in send("0 18 * * 5", "Europe/Berlin", f"series/{slug}/edit/")
    assert not Series.objects.get(slug=slug).active


def test_only_the_allowed_buttons_are_offered_and_each_acts_once(make_season, operator, support):
    season = make_season(finalize="manual", grace_seconds=0)
    season.fill({"mia": 1})
    assert (offered(operator, season), offered(support, season)) == ({"edit", "correct", "close", "rebuild"}, set())
    for step, left in [("finalize", {"close"}), ("close", {"finalize"}), ("finalize", set())]:
        for _ in range(2):
            operator.post(f"season/{season.id}/{step}/")
        assert offered(operator, season) == {"edit", "correct", "rebuild", *left}
    season.settle()
    assert offered(operator, season) == {"edit", "correct"}
    assert sorted(actions(season, operator)) == ["season.closed", "season.finalize_requested"]


def test_a_period_offers_close_exactly_when_it_can_be_closed(api, operator):
    slug = unique()
    ok(api.post("/internal/v1/series", json={"series_id": slug, "cron": "monthly"}), 201)
    period = Season.objects.get(series__slug=slug, state="scheduled")
    board = Board(api, period.slug)
    assert "close" not in offered(operator, board)
    with pytest.raises(Problem, match="has not started"):
        lifecycle.close(period, actor="tests", now=timezone.now())

    # The period has started, but the calendar has not yet marked it as open.
    Season.objects.filter(pk=period.pk).update(starts_at=timezone.now())
    assert "close" in offered(operator, board)
    operator.post(f"season/{period.slug}/close/")
    assert Season.objects.get(pk=period.pk).state == "closing"


def test_a_failed_check_is_shown_on_the_season_and_at_home(make_season, operator):
    season = make_season(grace_seconds=0)
    season.fill({"mia": 1})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE scores_standing SET score = 7 WHERE season_id = %s", [season.row.pk])
    operator.post(f"season/{season.id}/close/")
    season.settle()
    page = operator.read(f"season/{season.id}/")
    assert "nothing has become final" in page and "Standings failed" in page
    assert re.search(rf"Checks failed standings: [^·]*{season.id}", operator.read(""))


def test_a_rebuild_is_asked_for_once_and_its_progress_is_shown(season, operator):
    season.fill({"mia": 1})
    for _ in range(2):
        assert "A rebuild waits for a worker" in words(operator.post(f"season/{season.id}/rebuild/"))
    assert Publication.objects.get(season=season.row).rebuild_reason
    assert actions(season, operator) == ["index.rebuild_requested"]
    with progress.tracking(season.row, "rebuild") as job:
        job.step("Building the world board", 2000, 5000)
        assert "Rebuilding: Building the world board 2,000 of 5,000" in operator.read(f"season/{season.id}/")


def test_a_payout_is_recorded_once_and_the_download_has_the_finals_digest(season, operator, support):
    season.fill({"mia": 1})
    final = season.close()
    for _ in range(2):
        operator.post(f"season/{season.id}/revision/1/", reference="run-1")
    assert actions(season, operator) == ["payout.recorded"]
    assert "Rewards paid from Revision 1" in support.read(f"season/{season.id}/")
    assert (
        hashlib.sha256(support.get(f"season/{season.id}/revision/1/standings.csv").getvalue()).hexdigest()
        == final["sha256"]
    )


def test_long_lists_are_paged_without_losing_or_repeating_a_row(season, support):
    players = [f"p{number:03}" for number in range(60)]
    season.fill(dict.fromkeys(players, 1))
    season.send_batch([{"player_id": "busy", "score": 0, "event_id": player} for player in players])
    season.close()
    grounds = {"kind": "ban", "reason": "Bots.", "approved_by": "live-ops"}
    ok(season.post("corrections:batchApply", {"corrections": [{**grounds, "player_id": p} for p in players]}))
    season.settle()
    own = f"season/{season.id}"
    for path in (f"audit/?season={season.id}", f"{own}/revision/1/", f"{own}/compare/", f"{own}/player/?id=busy"):
        first = support.get(path)
        link = re.search(r'href="([^"]*)">Next page', first.text)[1].replace("&amp;", "&")
        both = [words(page).partition("between them")[0] for page in (first, support.get(path.split("?")[0] + link))]
        assert sorted(re.findall(r"\bp\d{3}\b", " ".join(both))) == players, path


def test_a_player_is_not_shown_in_a_share_that_they_missed(season, support):
    season.fill({f"p{rank}": 1000 - rank for rank in range(1, 97)})
    assert "In the top 11%" in support.read(f"season/{season.id}/player/", id="p10")


def test_an_archived_season_finds_a_player_in_its_final_and_offers_no_correction(season, operator, tmp_path):
    season.fill({"mia": 7})
    season.close()
    dispute = operator.post(f"season/{season.id}/dispute/", player_id="mia", reason="Odd.").wsgi_request.path
    assert "Uphold" in words(operator.client.get(dispute))
    call_command("archive_season", season.id, str(tmp_path / "archive"))
    found = operator.read("players/", q="mia", season=season.id)
    assert "Rank in revision 1 1 of 1 Score 7" in found and "ticked" not in found
    told = words(operator.client.get(dispute))
    assert "Uphold" not in told and "restore_season" in told
    assert "restore_season" in words(operator.get(f"season/{season.id}/correct/"), 410)
