"""Decisions on held results, and payouts: what is asked first, what is reported, and what stays on record."""

import re
from typing import Annotated

import pytest
from django.db import DatabaseError
from msgspec import Meta

from config.admin.forms.wording import plain
from leaderboard.models import Payout, PayoutVoid
from scores.models import Approval, LateResult
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.models import AuditEvent
from tests.support.admin_client import words
from tests.support.client import code, ok
from tests.support.factories import at


@pytest.fixture
def late(make_season):
    season = make_season(late_policy="review", ends_at=at(0), finalize="manual")
    season.send("slow", 1, finished_at=at(-5))
    season.send("after", 2, finished_at=at(5))
    return season


@pytest.fixture
def amended(season):
    season.fill({"bot": 90, "fair": 5})
    season.close()
    ok(season.post("finals/1/payouts", {"reference": "run-1"}), 201)
    season.correct("ban", "bot")
    season.settle()
    return season


def held_ids(season):
    return list(LateResult.objects.filter(season=season.row).order_by("id").values_list("pk", flat=True))


def paid(season):
    return [final["paid"] for final in season.finals()]


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_a_second_decision_counts_only_what_it_decided(late, operator, second, decision):
    ids = held_ids(late)
    operator.post("held/", chosen=ids[:1], decision=decision, reason="First.")
    page = words(second.post("held/", chosen=ids, decision=decision, reason="Second."))
    assert f"1 {decision}ed. 1 result was already {decision}ed by {operator.name}" in page
    assert words(second.post("held/", chosen=ids, decision=decision, reason="Third.")).startswith("2 results were")
    listed = second.read("held/", season=late.id, state=f"{decision}ed")
    assert f"First. by {operator.name} at 2" in listed and f"Second. by {second.name} at 2" in listed


def test_a_held_result_says_why_it_was_held(late, support):
    reasons = ["It finished in time, but arrived after the grace period.", "It finished after the season's cutoff."]
    assert [held["why_held"] for held in ok(late.audit("held"))["held"]] == reasons
    assert all(why in support.read("held/", season=late.id) for why in reasons)
    assert ok(late.post(f"held/{held_ids(late)[0]}:reject", {"reason": "Too late."}))["reason"] == "Too late."


def test_a_late_result_says_where_it_was_forwarded_or_that_it_could_not_be(make_season, season, support):
    lost, linked = (
        make_season(late_policy="next_season", next_season_id=target, ends_at=at(0)) for target in ("none", season.id)
    )
    lost.send("mia", 1)
    linked.send("mia", 1)
    assert "No next season took it" in support.read("held/", season=lost.id)
    assert season.id in support.read("held/", season=linked.id, state="forwarded")


def test_a_result_that_waits_for_approval_is_not_decided_again(make_season, operator, second):
    season = make_season(late_policy="review")
    season.close()
    season.send("mia", 5)
    operator.post("held/", chosen=held_ids(season), decision="accept", reason="An outage.")
    for decision in ("accept", "reject"):
        assert "already waits" in words(second.post("held/", chosen=held_ids(season), decision=decision, reason="?"))
    assert Approval.objects.filter(season=season.row).count() == 1


def test_a_blank_reason_keeps_the_ticks(late, operator):
    reply = operator.post(f"held/?season={late.id}", chosen=held_ids(late)[:1], decision="reject", reason=" ")
    assert "required" in words(reply)
    assert re.findall(r'name="chosen" value="(\d+)"[^>]* checked', reply.text) == [str(held_ids(late)[0])]


def test_a_second_payout_is_confirmed_first_and_a_repeat_adds_nothing(amended, operator):
    opened = operator.get(f"season/{amended.id}/revision/2/")
    assert "1 player, from" in words(opened) and "Rewards were paid from revision 1" in words(opened)
    asked = operator.send(opened, reference="run-2")
    assert "already paid from revision 1, as run-1" in words(asked) and paid(amended) == [True, False]
    ok(amended.post("finals/1/payouts", {"reference": "run-1b"}), 201)
    asked = operator.send(asked, reference="run-2")
    assert "as run-1b" in words(asked) and paid(amended) == [True, False]
    assert "The payout is recorded" in words(operator.send(asked, reference="run-2"))
    repeat = words(operator.send(asked, reference="run-2"))
    assert "Nothing was added" in repeat and "The payout is recorded" not in repeat
    assert AuditEvent.objects.filter(season=amended.row, action="payout.recorded").count() == 3


def test_an_operator_voids_a_payout_and_both_records_stay(amended, operator, support):
    path, payout = f"season/{amended.id}/revision/1/", Payout.objects.get(final__season=amended.row)
    assert support.get(path, void=payout.pk).status_code == 403
    opened = operator.get(path, void=payout.pk)
    assert "Revision 1 will count as not paid" in words(opened)
    assert "The payout is voided" in words(operator.send(opened, reason="Mistyped."))
    assert "already voided" in words(operator.send(opened, reason="Again."))
    page = support.read(path)
    assert "Not paid" in page and "run-1" in page and f"Mistyped. voided by {operator.name}" in page
    assert paid(amended) == [False, False]
    with pytest.raises(DatabaseError):
        PayoutVoid.objects.filter(payout=payout).delete()


def test_the_api_voids_a_payout_once(amended):
    body = {"reference": "run-1", "reason": "Mistyped."}
    assert amended.post("finals/1/payouts:void", {**body, "reason": " "}).status_code == 400
    assert amended.post("finals/2/payouts:void", body).status_code == 404
    assert ok(amended.post("finals/1/payouts:void", body), 201) == ok(amended.post("finals/1/payouts:void", body))
    assert code(amended.post("finals/1/payouts", {"reference": "run-1"})) == (409, "payout_voided")
    assert paid(amended) == [False, False]
    assert AuditEvent.objects.filter(season=amended.row, action="payout.voided").count() == 1


@pytest.mark.parametrize(
    ("value", "shape", "told"),
    [
        (0, Annotated[int, Meta(ge=1)], "must be at least 1."),
        (10**7, Annotated[int, Meta(le=10**6)], "must be at most 1,000,000."),
        (0.0, Annotated[float, Meta(gt=0)], "must be more than 0."),
        (0.0, Annotated[float, Meta(ge=0.5)], "must be at least 0.5."),
        ("", Annotated[str, Meta(min_length=1)], "must have at least 1 character."),
        ([1, 2, 3], Annotated[list[int], Meta(max_length=2)], "must have at most 2 items."),
        ("x", int | None, "must be a whole number in the usual form."),
    ],
)
def test_a_message_about_a_value_s_shape_is_put_in_plain_words(value, shape, told):
    with pytest.raises(Invalid) as refused:
        values.convert(value, shape)
    assert plain(refused.value.message) == told


@pytest.mark.parametrize("tier", [{"top_percent": 0}, {"max_rank": 10**30}, {"score": 10**30}, {"name": ""}])
def test_a_form_shows_no_message_in_the_api_s_words(operator, tier):
    rows = {f"tiers-0-{name}": value for name, value in {"name": "gold", "max_rank": 1, **tier}.items()}
    page = words(operator.post("seasons/new/", **{"tiers-TOTAL_FORMS": 1, "tiers-INITIAL_FORMS": 0, **rows}))
    assert "Tier 1" in page and "Expected" not in page
