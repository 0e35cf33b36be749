import pytest
from django.utils import timezone

from scores.corrections import disputes
from scores.models import Approval, Correction, Dispute, LateResult
from seasons.models import AuditEvent
from tests.support.admin_client import words

ODD = ["auth0|7", "Kim#1234", "玩家", "[x]y", "a,b", "=sum", "two\u2028lines", "items", "100%"]


def made(season):
    return list(Correction.objects.filter(season=season.row).order_by("id").values_list("kind", "player_id"))


def test_a_preview_writes_nothing_and_confirming_it_twice_acts_once(season, operator):
    season.fill({"bot": 90, "fair": 5})
    preview = operator.preview(season, "ban", "bot")
    assert "bot Ban 90 unranked" in words(preview)
    assert made(season) == []
    assert "1 correction recorded" in words(operator.confirm(preview))
    assert "already sent" in words(operator.confirm(preview))
    assert made(season) == [("ban", "bot")]
    assert AuditEvent.objects.get(season=season.row, action="correction.ban").actor == operator.name


def test_a_list_as_people_paste_it_gives_each_known_player_once(season, operator):
    season.fill({**dict.fromkeys(ODD, 5), "kim": 1, "done": 1})
    season.correct("ban", "done")
    text = (
        "\ufeffplayer_id\r\n\r\n" + " \r\n".join(ODD) + '\r\n\t\n\xa0玩家\n"a,b"\n\'=sum\nKIM\ndone\na/b\nkim, done\n'
    )
    preview = operator.preview(season, "ban", text)
    page = words(preview)
    assert "9 corrections, 5 left out" in page
    for why in ("KIM No such player", "done Already banned", "a/b Not an id", "Put each id on a line of its own"):
        assert why in page
    operator.confirm(preview)
    assert made(season)[1:] == [("ban", player) for player in ODD]


@pytest.mark.parametrize("player", ODD)
def test_an_odd_id_is_found_and_has_a_page(season, support, player):
    season.fill({player: 77, "other": 80})
    assert "Rank 2 of 2 Score 77" in support.read("players/", q=f" {player} ", season=season.id)


@pytest.mark.parametrize(
    ("players", "fields", "left"),
    [
        ("a\nb", {"results": "m2"}, [("b", 20, 1), ("a", 10, 2)]),
        ("a\ta-2\nb\tb-1", {}, [("b", 40, 1), ("a", 10, 2)]),
        ("a", {"all_results": "on"}, [("b", 40, 1)]),
    ],
)
def test_results_are_revoked_by_match_by_pasted_column_or_all(season, operator, players, fields, left):
    for player, match, score in [("a", 1, 10), ("b", 1, 20), ("a", 2, 30), ("b", 2, 40)]:
        season.send(player, score, event_id=f"{player}-{match}", match_id=f"m{match}")
    operator.confirm(operator.preview(season, "revoke", players, **fields))
    season.publish()
    assert season.ranks() == left
    assert "Already revoked" in words(operator.preview(season, "revoke", players, **fields))


def test_a_score_of_zero_and_a_region_can_be_set(season, operator):
    season.fill({"mia": 9})
    operator.confirm(operator.preview(season, "set_score", "mia", score=0))
    operator.confirm(operator.preview(season, "set_region", "mia", region="eu", score=4))
    season.publish()
    assert season.ranks(region="eu") == [("mia", 0, 1)]


@pytest.mark.parametrize(
    ("kind", "players", "fields", "told"),
    [
        ("ban", "mia", {"reason": "  "}, "This field is required"),
        ("revoke", "mia", {}, "Name the results to revoke"),
        ("revoke", "mia", {"results": "typo"}, "None of these players has this result"),
        ("set_score", "mia", {}, "Is required for set_score"),
        ("set_score", "mia", {"score": -1}, "Must be from 0 to 1000000"),
        ("ban", "\n".join(map(str, range(1001))), {}, "At most 1,000 at a time"),
    ],
    ids=range(6),
)
def test_a_correction_that_cannot_be_made_says_why(season, operator, kind, players, fields, told):
    season.fill({"mia": 9})
    preview = operator.preview(season, kind, players, **fields)
    assert told in words(preview)
    operator.confirm(preview)
    assert made(season) == []


def test_a_preview_is_good_only_for_the_login_that_saw_it(season, operator, second):
    season.fill({"mia": 9})
    assert "out of date" in words(second.confirm(operator.preview(season, "ban", "mia")))
    assert made(season) == []


def test_a_preview_overtaken_by_the_final_waits_for_a_second_login(season, operator, second, support):
    season.fill({"bot": 90, "fair": 5})
    preview = operator.preview(season, "ban", "bot")
    season.close()
    assert "another operator must approve" in words(operator.confirm(preview))
    path = f"approvals/{Approval.objects.get(season=season.row).pk}/"
    assert (operator.post(path).status_code, support.post(path).status_code, made(season)) == (403, 403, [])
    for _ in range(2):
        assert "Approved" in words(second.post(path))
    assert "next revision waits" in operator.read(f"season/{season.id}/")
    season.settle()
    assert (made(season), season.ranks()) == ([("ban", "bot")], [("fair", 5, 1)])


def test_support_opens_and_annotates_a_dispute_once_and_an_operator_rejects_it(season, support, operator):
    season.send("mia", 9, event_id="m1")
    for _ in range(2):
        support.post(
            f"season/{season.id}/dispute/",
            player_id="mia",
            event_ids="m1\r\n",
            reason="Odd.",
            token=season.row.uid.ljust(32, "0"),
        )
    dispute = Dispute.objects.get(season=season.row)
    for _ in range(2):
        support.post(f"disputes/{dispute.pk}/", text="Asked the player.", token=season.row.uid.ljust(32, "1"))
    assert dispute.notes.count() == 1
    assert "required" in words(operator.post(f"disputes/{dispute.pk}/reject/", reason=""))
    assert f"Rejected It was fair. by {operator.name}" in words(
        operator.post(f"disputes/{dispute.pk}/reject/", reason="It was fair.")
    )


def test_a_dispute_about_a_missing_result_is_upheld_by_setting_the_score(season, operator):
    dispute = disputes.open_dispute(season.row, "lost", reason="Never arrived.", actor="support", now=timezone.now())
    path = f"season/{season.id}/correct/?dispute={dispute.pk}"
    preview = operator.post(path, kind="set_score", players="somebody-else", score=40, reason="It is in the log.")
    for _ in range(2):
        assert "Upheld" in words(operator.confirm(preview))
    assert made(season) == [("set_score", "lost")]


@pytest.mark.parametrize("final", [False, True])
def test_held_results_are_accepted_and_rejected_by_the_handful(make_season, operator, second, final):
    season = make_season(late_policy="review", finalize="manual")
    season.close() if final else season.post(":close")
    season.send_batch([{"player_id": player, "score": score} for player, score in [("a", 1), ("b", 2), ("c", 3)]])
    *good, bad = LateResult.objects.filter(season=season.row).order_by("player_id").values_list("pk", flat=True)
    operator.post("held/", chosen=[bad], decision="reject", reason="Too late.")
    assert "already rejected" in words(operator.post("held/", chosen=[*good, bad], decision="accept", reason="All."))
    for _ in range(2):
        operator.post("held/", chosen=good, decision="accept", reason="An outage.", token="a" * 32)
    if final:
        assert made(season) == []
        assert operator.read("held/", season=season.id).count("Waits for approval") == 2
        second.post(f"approvals/{Approval.objects.get(season=season.row).pk}/")
        season.settle()
    season.publish()
    assert season.ranks() == [("b", 2, 1), ("a", 1, 2)]
