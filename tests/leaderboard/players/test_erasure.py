import hashlib
import json

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.http import urlsafe_base64_decode

from leaderboard.uploads.models import Upload
from leaderboard.verification import reconciliation
from scores.corrections import disputes
from scores.imports.rows import shown
from scores.ledger import refusals
from scores.models import Dispute, DisputeNote, Entry, GlobalCorrection, LateResult, Refusal
from tests.support.client import Board, code, ok, player_path, unique
from tests.support.credentials import key_holder, token_holder
from tests.support.leagues import Period

LEAGUE = {"divisions": ["bronze", "silver"], "cohort_size": 5, "promote": 1, "relegate": 1}


def tables_with(text):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition "
            "AND relnamespace = 'public'::regnamespace"
        )
        found = set()
        for (table,) in cursor.fetchall():
            cursor.execute(f"SELECT EXISTS (SELECT 1 FROM {table} AS r WHERE strpos(r::text, %s) > 0)", [text])
            found |= {table} if cursor.fetchone()[0] else set()
    return found


@pytest.fixture
def secret(api, jo):
    """The player has put this text wherever a player's text can be kept."""
    text, by = unique("secret"), {"actor": "support", "now": timezone.now()}
    jo.name(text)
    live, ended = Board.create(api), Board.create(api, late_policy="review", show_metadata=True)
    for season in (live, ended):
        season.send(jo.id, 9, event_id="e", metadata={"chat": text})
    live.correct("set_region", jo.id, region="DE", reason=text)
    ended.close()
    assert ended.send(jo.id, 3, metadata={"chat": text})["outcome"] == "held"
    for decided in (False, True):
        dispute = disputes.open_dispute(live.row, jo.id, reason=text, evidence=text, **by)
        disputes.add_note(dispute, text, **by)
        if decided:
            disputes.reject(dispute, reason=text, **by)
    message = json.dumps({"player_id": jo.id, "chat": text})
    refused = {"code": "invalid", "detail": text, "message": message, "fingerprint": text[::-1]}
    refusals.record([Refusal(season=live.row, player_id=jo.id, **refused), Refusal(**refused)])
    lines = [f"line 2: player {shown(jo.id)}: {text}", "line 3: player 'amy': too late", f"{shown(text)} is odd"]
    upload = Upload.objects.create(target=live.id, file_name="f", size=1, options={}, ended_at=by["now"], faults=lines)
    yield text
    upload.delete()


def test_the_export_has_all_that_is_held_and_an_erasure_leaves_only_what_the_manual_says(jo, secret):
    export = jo.export()
    assert {name for name, held in export.items() if secret in json.dumps(held)} == {
        *("profile", "entries", "late_results", "refusals", "corrections", "disputes", "dispute_notes"),
        *("webhook_events", "import_reports", "audit_events"),
    }
    assert [(place["revision"], place["rank"]) for place in export["final_places"]] == [(1, 1)]
    assert (len(export["standings"]), len(export["refusals"])) == (2, 2)
    assert len(tables_with(secret)) == 11

    assert jo.do("erase")["finished"]
    assert tables_with(secret) == {"scores_correction", "scores_entry", "seasons_auditevent"}
    assert [entry["kind"] for entry in jo.export()["entries"] if secret in json.dumps(entry)] == ["set_region"]
    assert Upload.objects.latest("id").faults == ["Erased.", "line 3: player 'amy': too late", "Erased."]


def test_an_export_that_needs_many_pages_is_whole(season, jo):
    season.send_batch([{"player_id": jo.id, "score": score} for score in range(2001)])
    assert [entry["score"] for entry in jo.export()["entries"]] == list(range(2001))


def test_the_guards_allow_the_redaction_and_no_other_change(api, jo, secret):
    def refused(change):
        with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
            change()

    entries, decided = Entry.objects.filter(player_id=jo.id), Dispute.objects.filter(player_id=jo.id, state="rejected")
    notes, turned_away = DisputeNote.objects.filter(dispute__in=decided), Refusal.objects.filter(player_id=jo.id)
    redactions = [
        (entries.filter(kind="result"), {"metadata": None}, {"score": 1}),
        (decided, {"reason": "Erased.", "evidence": "", "decision": ""}, {"decided_by": "x"}),
        (notes, {"text": "Erased."}, {"author": "x"}),
        (turned_away, {"detail": "Erased.", "message": ""}, {"code": "x"}),
    ]
    for rows, blanks, _ in redactions:
        refused(lambda rows=rows, blanks=blanks: rows.update(**blanks))
    jo.do("erase")
    for rows, blanks, other in redactions:
        refused(lambda rows=rows, changes=blanks | other: rows.update(**changes))
        refused(lambda rows=rows, names=blanks: rows.update(**dict.fromkeys(names, "x")))
    refused(lambda: entries.filter(kind="set_region").update(metadata=None))
    for change in ({"finished_at": None}, {"kind": "ban"}):
        refused(lambda change=change: GlobalCorrection.objects.filter(player_id=jo.id).update(**change))


def test_no_unban_or_revoke_restores_a_cleared_standing_and_a_later_result_starts_afresh(api, anonymous, jo):
    season = Board.create(api, policy="sum", public=True, show_metadata=True)
    season.send(jo.id, 9, event_id="first", metadata={"car": "old"})
    season.send(jo.id, 4)
    season.correct("ban", jo.id)
    assert jo.do("erase")["seasons"] == [season.id]
    assert jo.do("erase")["seasons"] == []
    season.correct("unban", jo.id)
    season.correct("revoke", jo.id, event_ids=["first"])
    assert season.send(jo.id, 9, event_id="first")["duplicate"]
    season.publish()
    assert season.ranks() == []
    assert season.send(jo.id, 2, metadata={"car": "new"})["score"] == 2
    season.close()
    (member,) = Board(anonymous, season.id).top(include="metadata")
    assert (member["player_id"], member["score"], member["metadata"]) == (jo.id, 2, {"car": "new"})
    assert "erase" in [change["kind"] for change in ok(season.audit("changes"))["changes"]]


def test_a_backend_can_acknowledge_an_erasure_whose_id_is_as_long_as_any(season, jo):
    season.send(jo.id, 9)
    jo.do("erase", correction_id=unique().ljust(128, "x"))
    refused = season.apply(jo.id, best_score=2, score_version=5)
    assert code(refused) == (409, "correction_unseen")
    seen = refused.json()["correction_id"]
    assert season.send(jo.id, best_score=2, score_version=5, after_correction_id=seen)["score"] == 2


def test_a_result_that_was_held_before_the_erasure_cannot_put_the_id_back_on_a_live_board(api, anonymous, jo):
    season = Board.create(api, public=True, late_policy="review", finalize="manual", grace_seconds=0)
    ok(season.post(":close"), 202)
    season.send(jo.id, 9)
    jo.do("erase")
    season.send(jo.id, 2)
    earlier, later = LateResult.objects.filter(player_id=jo.id).order_by("id")
    assert code(season.post(f"held/{earlier.pk}:accept", {})) == (409, "player_erased")
    ok(season.post(f"held/{later.pk}:accept", {}))
    season.publish()
    assert Board(anonymous, season.id).ranks() == [(jo.id, 2, 1)]

    season.close()
    ok(season.post(f"held/{earlier.pk}:accept", {"approved_by": "live-ops"}))
    season.settle()
    assert [(member["score"], member["erased"]) for member in Board(anonymous, season.id).top()] == [(9, True)]


@pytest.fixture
def amended(api, jo):
    """A public final in which the player is second, and which an amendment gave them another score in."""
    rules = {"public": True, "league": LEAGUE, "boards": [{"board_id": "t"}], "show_metadata": True}
    season = Period.create(api, tiers=[{"name": "gold", "max_rank": 2}], **rules)
    jo.name("Jo Private")
    for player_id, score in {"amy": 9, jo.id: 7, "zed": 5}.items():
        for board_id in ("main", "t"):
            season.send(player_id, score, board_id=board_id, region="DE", metadata={"of": player_id})
    season.close()
    season.correct("set_score", jo.id, score=8)
    season.correct("set_score", "zed", score=6)
    season.settle()
    return season


def everything_listed(season):
    """Every reply that lists players, and the cursors in them."""
    lists = [
        ("leaderboard/top", {"include": "profile,metadata"}),
        ("leaderboard/top", {"region": "DE", "board_id": "t"}),
    ]
    lists += [(f"finals/{revision}/standings", {"include": "metadata"}) for revision in (1, 2)]
    replies = []
    for path, query in [*lists, ("finals/2/changes", {})]:
        replies.append(ok(season.get(path, limit=1, **query)))
        while cursor := replies[-1]["next_cursor"]:
            replies.append(urlsafe_base64_decode(cursor.partition(".")[0]).decode())
            replies.append(ok(season.get(path, limit=1, cursor=cursor, **query)))
    return [*replies, season.neighbors("amy", include="profile"), season.league("amy", include="profile,metadata")]


def test_a_final_keeps_the_place_under_a_stand_in_for_every_caller_without_a_key(api, anonymous, jo, amended):
    finals, public = amended.finals(), Period(anonymous, amended.id)
    assert jo.id in json.dumps(everything_listed(public))
    jo.do("erase")
    amended.settle()
    assert amended.finals() == finals
    assert reconciliation.check(amended.row, "manual").passed

    strangers = (token_holder(api, "amy", amended.id), key_holder(unique()), key_holder(scopes=["write"]))
    for caller in (anonymous, *strangers):
        season = Period(caller, amended.id)
        told = json.dumps(everything_listed(season))
        assert jo.id not in told and "Jo Private" not in told
        amy, erased, _ = season.top()
        assert (erased["rank"], erased["score"], erased["erased"], "erased" in amy) == (2, 8, True, False)
        stand_in = erased["player_id"]
        assert [change["player_id"] for change in season.pages("finals/2/changes", "changes", limit=1)] == [
            stand_in,
            "zed",
        ]
        cohort = [
            (member["player_id"], member["rank"], member.get("erased")) for member in season.league("zed")["members"]
        ]
        assert cohort == [("amy", 1, None), (stand_in, 2, True), ("zed", 3, None)]
        assert season.get("finals/2/standings.csv").status_code in (401, 403)

    for caller in (api, key_holder(amended.id)):
        season = Period(caller, amended.id)
        assert season.rank(jo.id)["tier"] == "gold"
        assert hashlib.sha256(season.get("finals/2/standings.csv").content).hexdigest() == finals[1]["sha256"]


@pytest.mark.parametrize(("afresh", "placement"), [(False, "none"), (True, "seated")])
def test_a_seat_from_before_an_erasure_shows_in_a_final_only_if_its_player_started_afresh(
    api, anonymous, jo, afresh, placement
):
    season = Period.create(api, public=True, league=LEAGUE)
    season.play({"amy": 9, jo.id: 7})
    jo.do("erase")
    if afresh:
        season.play({jo.id: 3})
    season.close()

    assert Period(anonymous, season.id).league(jo.id)["placement"] == placement
    with CaptureQueriesContext(connection) as queries:
        assert Period(anonymous, season.id).league("nobody")["placement"] == "none"
    assert sum("scores_globalcorrection" in query["sql"] for query in queries) == 1


def test_asking_for_the_erased_id_gives_what_a_made_up_id_gives(anonymous, jo, amended):
    jo.do("erase")
    public = Period(anonymous, amended.id)

    def replies(player_id):
        path = player_path(player_id)
        found = [public.get(f"{path}/{read}") for read in ("neighbors", "league", "ranks")]
        found += [public.get(f"{path}/rank", pending=True, include="profile,metadata")]
        found += [
            public.ask(read, [player_id, "amy"])
            for read in ("players:lookup", f"{path}/friends", "players/zed/friends")
        ]
        return [json.dumps(ok(reply)).replace(player_id, "?") for reply in found]

    assert replies(jo.id) == replies("nobody@example.com")


def test_the_public_page_says_erased_player_and_no_search_finds_them(anonymous, jo, amended):
    def page(**query):
        reply = anonymous.get(f"/boards/{amended.id}/", params=query)
        assert reply.status_code == 200
        return reply.text

    name = jo.id.partition("@")[0]
    assert name in page(q="example") and 'id="download"' in page()
    jo.do("erase")
    for query in ({}, {"player": "amy"}, {"board_id": "t", "region": "DE"}):
        text = page(**query)
        assert name not in text and "Jo Private" not in text and "player=erased" not in text
        assert "Erased player" in text and 'id="no-download"' in text and 'id="download"' not in text
    assert page().count('<bdi class="region">DE</bdi>') == 3
    assert page().count("Erased player") == 2  # on the podium, and in what the amendment changed
    assert name not in page(q="example")
    for query in ({"q": jo.id}, {"q": name}, {"player": jo.id}):
        assert "No player found" in page(**query)


def test_only_a_revision_that_has_the_player_needs_a_key_for_its_file(api, anonymous, jo):
    season = Board.create(api, public=True)
    season.fill({jo.id: 9, "amy": 5})
    season.close()
    season.correct("ban", jo.id)
    season.settle()
    jo.do("erase")
    public = Board(anonymous, season.id)
    assert code(public.get("finals/1/standings.csv")) == (401, "key_required")
    assert public.get("finals/2/standings.csv").status_code == 200
    season.correct("unban", jo.id)
    season.settle()
    assert [public.get(f"finals/{n}/standings.csv").status_code for n in (1, 2, 3)] == [401, 200, 401]
    assert public.top()[0]["erased"]


def test_a_player_s_stand_ins_differ_between_seasons(api, anonymous, jo):
    seasons = [Board.create(api, public=True) for _ in range(2)]
    for season in seasons:
        season.send(jo.id, 1)
        season.close()
    jo.do("erase")
    assert len({jo.id, *(Board(anonymous, season.id).top()[0]["player_id"] for season in seasons)}) == 3


def test_an_archived_final_is_erased_too_and_a_restore_erases_again(api, anonymous, jo, tmp_path):
    season, text = Board.create(api, public=True, show_metadata=True), unique("secret")
    season.send(jo.id, 9, metadata={"chat": text})
    season.send("amy", 5, metadata={"chat": "hello"})
    season.close()
    call_command("archive_season", season.id, str(tmp_path))
    export = jo.export()
    assert (export["archived_seasons"], export["final_metadata"][0]["metadata"]) == ([season.id], {"chat": text})
    jo.do("erase")
    assert tables_with(text) == set()
    call_command("restore_season", str(tmp_path))
    assert tables_with(text) == set()
    assert [member["metadata"] for member in season.top(include="metadata")] == [None, {"chat": "hello"}]
    assert Board(anonymous, season.id).top()[0]["erased"]
    assert reconciliation.check(season.row, "manual").passed
