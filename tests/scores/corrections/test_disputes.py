from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection
from django.utils import timezone

from scores.corrections import approvals, disputes, parsing
from scores.models import Approval, Correction, Dispute
from seasons.common.errors import Problem
from seasons.models import AuditEvent


def by(actor):
    return {"actor": actor, "now": timezone.now()}


def refusal(call, *args, **kwargs):
    with pytest.raises(Problem) as raised:
        call(*args, **kwargs)
    return raised.value.code


@pytest.fixture
def dispute(season):
    season.send("cheat", 10)
    season.send("cheat", 900, event_id="hack")
    season.fill({"fair": 50})
    return disputes.open_dispute(season.row, "cheat", event_ids=["hack"], reason="Too fast.", **by("support"))


def test_upholding_a_dispute_revokes_its_results_and_is_audited(season, dispute):
    disputes.add_note(dispute, "Seen in the replay.", **by("support"))
    assert disputes.uphold(dispute, reason="Confirmed.", **by("operator")) is None
    season.publish()
    assert season.ranks() == [("fair", 50, 1), ("cheat", 10, 2)]
    dispute.refresh_from_db()
    assert (dispute.state, dispute.decided_by, dispute.decision) == ("upheld", "operator", "Confirmed.")
    trail = AuditEvent.objects.filter(season=season.row, player_id="cheat").order_by("id")
    assert list(trail.values_list("action", "actor")) == [
        ("dispute.opened", "support"),
        ("dispute.noted", "support"),
        ("correction.revoke", "operator"),
        ("dispute.upheld", "operator"),
    ]


def test_upholding_a_dispute_that_names_no_result_bans_the_player(season):
    season.fill({"bot": 5, "fair": 1})
    disputes.uphold(disputes.open_dispute(season.row, "bot", reason="A bot.", **by("support")), **by("operator"))
    season.publish()
    assert season.ranks() == [("fair", 1, 1)]


def test_a_decided_dispute_stays_decided(season, dispute):
    disputes.reject(dispute, reason="It was fair.", **by("operator"))
    assert refusal(disputes.uphold, dispute, **by("other")) == "already_decided"
    assert not Correction.objects.filter(season=season.row).exists()
    with pytest.raises(IntegrityError):
        Dispute.objects.filter(pk=dispute.pk).update(state="open")


def test_a_dispute_needs_a_reason_and_results_that_exist(season, dispute):
    assert refusal(disputes.open_dispute, season.row, "cheat", reason=" ", **by("support")) == "invalid"
    assert refusal(disputes.open_dispute, season.row, "fair", event_ids=["hack"], reason="?", **by("s")) == "invalid"


def test_after_the_final_nothing_is_written_until_another_operator_approves(season, dispute):
    first = season.close()
    waiting = disputes.uphold(dispute, **by("operator"))
    season.settle()
    assert season.finals() == [first]
    assert refusal(approvals.approve, waiting, **by("Operator")) == "own_request"
    assert refusal(disputes.reject, dispute, reason="No.", **by("second")) == "approval_waiting"
    for _ in range(2):
        approvals.approve(waiting, **by("second"))
    season.settle()
    assert [final["revision"] for final in season.finals()] == [1, 2]
    assert season.ranks() == [("fair", 50, 1), ("cheat", 10, 2)]
    made = Correction.objects.get(season=season.row)
    assert (made.requested_by, made.approved_by) == ("operator", "second")
    assert Dispute.objects.get(pk=dispute.pk).state == "upheld"


def test_a_declined_approval_cannot_be_approved_and_leaves_its_dispute_open(season, dispute):
    season.close()
    waiting = disputes.uphold(dispute, **by("operator"))
    approvals.decline(waiting, reason="Not proven.", **by("second"))
    assert refusal(approvals.approve, waiting, **by("third")) == "already_decided"
    assert disputes.uphold(dispute, **by("operator")).pk != waiting.pk
    assert not Correction.objects.filter(season=season.row).exists()


def test_a_team_of_one_needs_no_approval(season, dispute, settings):
    settings.RANKBOOK_SECOND_APPROVER = False
    season.close()
    assert disputes.uphold(dispute, **by("operator")) is None
    season.settle()
    assert season.ranks() == [("fair", 50, 1), ("cheat", 10, 2)]


def test_a_login_cannot_name_its_own_approver(season, dispute):
    season.close()
    asked = parsing.correction({"kind": "ban", "player_id": "fair", "reason": "?", "approved_by": "x"}, **by("o"))
    assert approvals.submit(season.row, [asked], **by("o")).state == "waiting"


@pytest.mark.parametrize("final", [False, True])
def test_the_same_batch_sent_four_times_at_once_acts_once(season, dispute, final):
    if final:
        season.close()
    row, batch = season.row, [disputes.remedy(dispute, reason="Twice.", actor="operator")]

    def submit(_):
        try:
            return approvals.submit(row, batch, **by("operator"))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(submit, range(4)))) == 1
    counts = [model.objects.filter(season=row).count() for model in (Correction, Approval)]
    assert counts == ([0, 1] if final else [1, 0])
