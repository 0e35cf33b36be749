import random
import threading
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from leaderboard.players import global_corrections
from leaderboard.verification import reconciliation
from scores.corrections import everywhere
from scores.corrections.parsing import Justification
from scores.ledger import submission
from seasons import epochs
from seasons.models import AuditEvent
from tests.leaderboard.players.conftest import Player
from tests.reference import SeasonReference
from tests.support.client import Board, code, ok, player_path, unique
from tests.support.leagues import first_period


def ranked(season, player):
    season.publish()
    return season.rank(player.id)["rank"] is not None


def test_a_ban_holds_in_live_and_later_seasons_and_leaves_a_final(api, jo):
    live, ended, unplayed = (Board.create(api) for _ in range(3))
    for season in (live, ended):
        season.fill({jo.id: 9, "amy": 5})
    final = ended.close()
    case = unique()
    assert jo.do("ban", correction_id=case)["seasons"] == [live.id]
    later = Board.create(api)
    assert ok(later.audit(f"{player_path(jo.id)}/history"))["banned"]
    for season in (unplayed, later):
        season.send(jo.id, 7)
    assert [ranked(season, jo) for season in (live, unplayed, later)] == [False] * 3
    ended.settle()
    assert ended.finals() == [final]
    made = ok(live.audit(f"corrections/global:{case}"))
    assert (made["kind"], made["everywhere"], made["global_correction_id"]) == ("ban", True, case)

    assert jo.do("unban")["seasons"] == [live.id, unplayed.id, later.id]
    assert [ranked(season, jo) for season in (live, unplayed, later)] == [True] * 3
    actions = AuditEvent.objects.filter(player_id=jo.id, season=None).order_by("id").values_list("action", flat=True)
    assert list(actions) == ["player.banned", "player.unbanned"]


@pytest.mark.parametrize("own_first", [True, False])
def test_a_season_s_own_ban_survives_the_global_unban(season, jo, own_first):
    season.send(jo.id, 9)
    steps = [lambda: season.correct("ban", jo.id), lambda: jo.do("ban")]
    for step in steps if own_first else steps[::-1]:
        step()
    assert code(season.request_correction("unban", jo.id)) == (409, "banned_everywhere")
    assert jo.do("unban")["seasons"] == []
    assert not ranked(season, jo)
    season.correct("unban", jo.id)
    assert ranked(season, jo)


def test_a_series_ban_that_a_later_period_inherits_survives_too(api, jo):
    first = first_period(api, None)
    first.correct("ban", jo.id, whole_series=True)
    jo.do("ban")
    third = first.turn().turn()
    third.play({jo.id: 5})
    jo.do("unban")
    assert not ranked(third, jo)


def test_a_final_that_was_fixed_under_the_ban_is_amended_only_by_its_own_unban(season, jo):
    season.fill({jo.id: 9, "amy": 5})
    jo.do("ban")
    assert season.close()["total_players"] == 1
    season.correct("unban", jo.id)
    season.settle()
    assert season.finals()[-1]["total_players"] == 2


def test_a_repeat_changes_nothing_and_an_id_names_one_correction(season, jo):
    season.send(jo.id, 9)
    first = jo.do("ban", correction_id=(case := unique()))
    jo.do("unban")
    assert jo.do("ban", correction_id=case) == first | {"duplicate": True}
    assert ranked(season, jo)
    assert code(jo.request("erase", correction_id=case)) == (409, "correction_conflict")
    assert code(jo.request("ban", reason=" ")) == (400, "invalid")


def test_taking_the_correction_s_id_in_a_season_does_not_ward_off_the_ban(season, jo):
    season.correct("set_score", jo.id, score=9, correction_id=f"global:{(case := unique())}")
    jo.do("ban", correction_id=case)
    assert not ranked(season, jo)


def test_a_player_whose_id_ends_like_an_action_keeps_their_profile_s_routes(api):
    path = f"/internal/v1/players/{(player_id := unique() + ':ban')}"
    assert ok(api.put(path, json={"display_name": "Ban"}))["player_id"] == player_id
    assert api.delete(path).status_code == 204
    assert ok(api.post(f"{path}:ban", json={"reason": "Cheating."}))["player_id"] == player_id


@pytest.mark.parametrize("waits", [True, False])
def test_a_first_result_in_flight_is_banned_because_the_ban_waits_for_it(season, jo, monkeypatch, waits):
    season.send("amy", 1)
    written, may_commit = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            submission.submit_raw(season.id, [{"event_id": "e", "player_id": jo.id, "score": 9}], now=timezone.now())
            written.set()
            may_commit.wait(30)
        connection.close()

    def wait_for_writers(row, original=epochs.wait_for_writers):
        if waits:
            may_commit.set()
            original(row)

    monkeypatch.setattr(epochs, "wait_for_writers", wait_for_writers)
    writer = threading.Thread(target=write)
    writer.start()
    assert written.wait(30)
    jo.do("ban")
    may_commit.set()
    writer.join()
    assert ranked(season, jo) != waits


@pytest.mark.parametrize("kind", ["ban", "erase"])
def test_a_worker_finishes_what_a_crash_interrupted(api, jo, kind):
    seasons = [Board.create(api) for _ in range(2)]
    for season in seasons:
        season.send(jo.id, 9)
    now = timezone.now()
    stored, _ = everywhere.record(kind, jo.id, Justification(reason="Asked for."), actor="tests", now=now)
    everywhere.carry_into(seasons[0].row, stored, now=now)
    assert [ranked(season, jo) for season in seasons] == [False, True]
    global_corrections.finish_interrupted(now + timedelta(minutes=1))
    assert [ranked(season, jo) for season in seasons] == [False, False]
    export = jo.export()
    assert [entry["kind"] for entry in export["entries"]] == ["result", kind] * 2
    assert export["global_corrections"][0]["finished_at"]


@pytest.mark.parametrize("kind", ["ban", "unban", "erase"])
def test_a_final_is_not_fixed_without_an_action_that_a_crash_interrupted(season, jo, kind):
    season.fill({jo.id: 9, "amy": 5})
    if kind == "unban":
        jo.do("ban")
    now = timezone.now()
    everywhere.record(kind, jo.id, Justification(reason="Asked for."), actor="tests", now=now)
    final = season.close()
    global_corrections.finish_interrupted(now + timedelta(minutes=1))
    season.settle()
    assert (season.finals(), final["total_players"]) == ([final], 2 if kind == "unban" else 1)


def test_a_season_that_is_deleted_meanwhile_does_not_stop_the_ban(api, jo, monkeypatch):
    deleted, kept = Board.create(api, test=True), Board.create(api)
    for season in (deleted, kept):
        season.send(jo.id, 9)

    def carry_into(season, correction, *, now, original=everywhere.carry_into):
        if season.slug == deleted.id:
            assert api.delete(f"/internal/v1/seasons/{deleted.id}").is_success
        original(season, correction, now=now)

    monkeypatch.setattr(everywhere, "carry_into", carry_into)
    assert jo.do("ban")["seasons"] == [kept.id]


@pytest.mark.parametrize("everywhere_banned", [True, False])
def test_the_export_names_an_archive_in_which_the_player_was_banned_on_arrival(api, jo, tmp_path, everywhere_banned):
    before = Board.create(api)
    before.close()
    first = first_period(api, None)
    if everywhere_banned:
        jo.do("ban")
    else:
        first.correct("ban", jo.id, whole_series=True)
    third = first.turn().turn()
    third.play({jo.id: 5})
    third.close()
    for season in (before, third):
        call_command("archive_season", season.id, str(tmp_path / season.id))
    assert jo.export()["archived_seasons"] == [third.id]


def test_a_slow_second_caller_leaves_a_later_result_alone(season, jo):
    stored, _ = everywhere.record("erase", jo.id, Justification(reason="Asked."), actor="tests", now=timezone.now())
    jo.do("erase", correction_id=stored.correction_id)
    season.send(jo.id, 9)
    everywhere.carry_into(season.row, stored, now=timezone.now())
    assert ranked(season, jo)


@pytest.mark.parametrize("seed", range(3))
def test_bans_and_erasures_among_results_and_corrections_agree_with_the_reference(api, seed):
    dice = random.Random(seed)
    rules = {"policy": ["best", "latest", "sum"][seed], "boards": [{"board_id": "t-*", "policy": "sum"}]}
    season, model = Board.create(api, **rules), SeasonReference(**rules)
    players, sent, banned = [Player(api) for _ in range(3)], [], set()
    for step in range(70):
        player, board_id = dice.choice(players), dice.choice(["main", "t-1", "t-2"])
        match dice.choice(["result"] * 5 + ["revoke", "ban", "unban", "ban_everywhere", "unban_everywhere", "erase"]):
            case "result":
                at = (timezone.now() - timedelta(seconds=dice.randrange(1000))).isoformat()
                fields = {"event_id": f"e{step}", "score": dice.randrange(9), "finished_at": at, "board_id": board_id}
                season.send(player.id, **fields)
                model.result(0, player_id=player.id, **fields)
                sent.append((player.id, {"event_ids": [f"e{step}"], "board_id": board_id}))
            case "revoke" if sent:
                player_id, fields = dice.choice(sent)
                season.correct("revoke", player_id, **fields)
                model.correction(0, kind="revoke", player_id=player_id, **fields)
            case "ban" | "unban" as kind if kind == "ban" or player not in banned:
                season.correct(kind, player.id)
                model.correction(0, kind=kind, player_id=player.id)
            case "ban_everywhere" | "unban_everywhere" | "erase" as kind:
                player.do(kind.removesuffix("_everywhere"))
                model.correction(0, kind=kind, player_id=player.id)
                banned = {"ban_everywhere": banned | {player}, "unban_everywhere": banned - {player}}.get(kind, banned)
        if step % 7 == 6:
            season.publish()
            for board_id in ("main", "t-1", "t-2"):
                assert season.top(board_id=board_id) == model.on(board_id).board(), step
    assert reconciliation.check(season.row, "manual").passed
