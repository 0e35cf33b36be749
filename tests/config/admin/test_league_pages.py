"""What the admin says about a league's seats, moves and finals, and the correction set_division."""

import pytest
from django.core.management import call_command
from django.utils import timezone

from scores.models import Correction
from tests.support import servers
from tests.support.admin_client import words
from tests.support.client import ok
from tests.support.leagues import Period, first_period

LEAGUE = {"divisions": ["bronze", "silver", "gold"], "cohort_size": 4, "promote": 1, "relegate": 1}


def started(api, **rules):
    """In silver, ann goes up and cy goes down. In bronze, dee goes up."""
    period = first_period(api, LEAGUE, **rules)
    for player in ("ann", "bob", "cy"):
        period.correct("set_division", player, division="silver", reason="Brought over.")
    period.play({"ann": 9, "bob": 5, "cy": 1, "dee": 8, "eve": 2})
    return period


@pytest.fixture
def first(api):
    return started(api)


def page_of(login, period, player):
    return login.read(f"season/{period.id}/player/", id=player)


def test_a_players_page_says_why_they_were_relegated(first, support):
    live = page_of(support, first, "cy")
    assert "Seat silver, in the cohort silver-1" in live and f"A correction in {first.id} set it" in live
    assert "Rank 3 of 3 in the cohort" in live and "Rank 1 or better goes up to gold" in live
    assert "With 3 ranked players, rank 3 or worse goes down to bronze" in live
    assert "Down to bronze, as it stands" in live and "1 ann 9 Up 2 bob 5 Stay 3 cy 1 Down" in live
    lowest = page_of(support, first, "eve")
    assert "start in the lowest division" in lowest and "Nobody goes down from the lowest" in lowest
    assert "Seat None" in page_of(support, first, "nobody")
    second = first.turn()
    second.play({"cy": 4})
    assert f"They are seated once {first.id} has its final" in page_of(support, second, "cy")
    first.settle()
    assert "They are seated with the next version" in page_of(support, second, "cy")
    second.publish()
    assert f"that would be in gold. They last played in {first.id}" in page_of(support, second, "ann")
    after = page_of(support, second, "cy")
    assert f"Relegated from silver by revision 1 of {first.id}" in after and "rank 3 in silver-1, with 1." in after
    before = page_of(support, first, "cy")
    assert "Down to bronze, by revision 1" in before and f"Seated in bronze in {second.id}." in before
    assert "silver-1 3 Down" in support.read(f"season/{first.id}/revision/1/")


def test_an_amendment_shows_whose_move_changed_and_who_keeps_their_seat(first, operator):
    second = first.turn()
    first.settle()
    second.play({"cy": 4})
    assert "moves nobody who is already seated" in words(operator.preview(first, "ban", "bob"))
    first.correct("set_score", "cy", score=6)
    first.settle()
    compared = operator.read(f"season/{first.id}/compare/")
    assert "Stay → Down rank 2 → 3 in silver-1 Not seated yet" in compared
    assert "Down → Stay rank 3 → 2 in silver-1 bronze by revision 1" in compared
    seated = page_of(operator, second, "cy")
    assert "They had rank 3" in seated and "revision 2 would have put them in silver" in seated
    assert "by revision 1. An amendment moves nobody who is seated" in page_of(operator, first, "cy")


def test_a_banned_player_has_a_seat_and_no_move(first, support):
    first.correct("ban", "cy")
    second = first.turn()
    first.settle()
    assert "keeps their seat and their division" in page_of(support, first, "cy")
    assert "With 2 ranked players, rank 2 or worse goes down" in page_of(support, first, "bob")
    second.play({"cy": 1})
    assert "Stayed in silver" in (page := page_of(support, second, "cy")) and "They had no rank in it" in page


def test_a_final_names_what_it_waits_for_and_the_divisions_are_counted(api, operator):
    first = started(api, finalize="manual")
    second = first.turn()
    second.play({"ann": 1, "cy": 1, "new": 1})
    assert f"its players are pending when they play in {second.id}" in operator.read(f"season/{first.id}/")
    assert f"The final waits for that of {first.id}" in operator.read(f"season/{second.id}/close/")
    second.turn()
    ok(second.post(":finalize"), 202)
    page = operator.get(f"season/{second.id}/")
    assert '<li class="current">Earlier finals' in page.text and "2 players pending" in words(page)
    assert f"waits for that of {first.id}" in words(page) and "That season waits for an operator" in words(page)
    ok(first.post(":finalize"), 202)
    first.settle()
    assert "waits for seating: 2 players" in operator.read(f"season/{second.id}/")
    second.settle()
    assert "gold 1 1 Nobody The last 1 silver 0 0" in operator.read(f"season/{second.id}/")
    sizes = operator.read(f"series/{first.row.series.slug}/divisions/")
    assert f"{second.id} Final 2 67% 0 1 33% 3 0 {first.id} Final 2 40% 3 60% 0 5 0" in sizes


def test_the_preview_of_a_division_says_when_it_takes_effect_and_it_then_does(first, operator):
    second = first.turn()
    second.play({"ann": 1, "new": 1})
    second.correct("set_division", "far", division="gold")
    preview = operator.preview(second, "set_division", "ann\nnew\nfar", division="silver", allow_unknown="on")
    assert f"Is pending in {second.id}, and is seated there in silver with the next version" in words(preview)
    assert f"Keeps their seat in bronze in {second.id}. Is seated in silver in the next season" in words(preview)
    assert "Has no seat yet" in words(preview) and "replaces an unused correction to gold" in words(preview)
    assert "3 corrections recorded" in words(operator.confirm(preview))
    assert "already sent" in words(operator.confirm(preview))
    second.play({"far": 1})
    assert second.divisions(["ann", "new", "far"]) == {"ann": "silver", "new": "bronze", "far": "silver"}
    assert "not used yet gives their next seat: silver" in page_of(operator, second, "new")
    third = second.turn()
    third.play({"new": 1})
    assert third.league("new")["division"] == "silver"


def test_a_division_asks_again_if_the_player_was_seated_after_the_preview(first, operator):
    preview = operator.preview(first, "set_division", "new", division="gold", allow_unknown="on")
    assert "seated in gold instead of bronze" in words(preview)
    first.play({"new": 1})
    again = words(operator.confirm(preview))
    assert "changed after your preview" in again and "Keeps their seat in bronze" in again
    assert not Correction.objects.filter(season=first.row, player_id="new").exists()


def test_a_division_that_could_never_be_used_is_not_written(first, make_season, operator):
    assert "Set the division" not in operator.read(f"season/{make_season().id}/correct/")
    assert "Choose the division" in words(operator.preview(first, "set_division", "ann"))
    preview = operator.preview(first, "set_division", "ann", division="gold")
    first.close()
    assert "final is fixed" in words(operator.confirm(preview))
    assert Correction.objects.filter(season=first.row).count() == 3
    lone = Period(first.api, make_season(league=LEAGUE).id)
    lone.play({"ann": 1})
    assert "no season with a league follows" in words(operator.preview(lone, "set_division", "ann", division="gold"))
    assert "nothing carries over" in page_of(operator, lone, "ann")


def test_a_seat_on_another_board_is_explained_after_an_archive_and_without_redis(api, support, settings, tmp_path):
    first = first_period(api, LEAGUE | {"board_id": "laps"}, boards=[{"board_id": "laps", "decimals": 2}])
    first.send("ann", 1250, board_id="laps", finished_at=timezone.now().isoformat())
    second = first.turn()
    first.settle()
    second.send("ann", 1, board_id="laps", finished_at=timezone.now().isoformat())
    second.publish()
    call_command("archive_season", first.id, str(tmp_path))
    assert "1 ann 12.50 Up" in page_of(support, first, "ann")
    assert "Cohort" not in support.read(f"season/{first.id}/revision/1/")
    assert "bronze-1 1 Up" in support.read(f"season/{first.id}/revision/1/", board_id="laps")
    with servers.redis() as gone:
        settings.INDEX_REDIS_URL = gone.url
    page = page_of(support, second, "ann")
    assert "Promoted from bronze" in page and "with 12.50" in page and "Rank It cannot be shown" in page
