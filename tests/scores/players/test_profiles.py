import hashlib
from unittest import mock

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from config.access import keys
from scores import validation
from scores.models import Profile
from scores.players import profiles
from seasons.models import AuditEvent
from tests.support.client import Board, code, in_process, ok, player_path, unique

MIA = {"display_name": "Mia Müller", "avatar_url": "https://cdn.example.com/mia.png", "region": "DE"}


def put(api, player, **fields):
    return api.put(f"/internal/v1/{player_path(player)}", json=fields)


def erase(api, player):
    assert api.delete(f"/internal/v1/{player_path(player)}").status_code == 204


def every_view(season, player):
    """The player's profile, as each route gives it."""
    lists = [
        season.top(include="profile"),
        season.neighbors(player, include="profile"),
        season.lookup([player], include="profile"),
        season.friends(player, [], include="profile"),
        [season.rank(player, include="profile")],
    ]
    return [member["profile"] for members in lists for member in members if member["player_id"] == player]


def test_a_field_that_is_left_out_stays_and_null_clears_it(api):
    player = unique("p")
    assert ok(put(api, player, **MIA)) == {"player_id": player, **MIA}
    assert ok(put(api, player, avatar_url=None)) == {"player_id": player, **MIA, "avatar_url": None}


def test_profiles_are_joined_in_one_cache_read_and_without_sql_once_warm(api, season):
    players = [unique("p") for _ in range(60)]
    named = [{"player_id": player, "display_name": player.upper()} for player in players[:50]]
    ok(api.post("/internal/v1/players:batchUpsert", json={"players": named}))
    season.fill({player: 100 - place for place, player in enumerate(players)})
    cache.delete_pattern("profile.*")
    cold = season.top(include="profile")
    assert [m["profile"] and m["profile"]["display_name"] for m in cold] == [p.upper() for p in players[:50]] + [
        None
    ] * 10

    with (
        CaptureQueriesContext(connection) as queries,
        mock.patch("seasons.common.shared_cache.cache", wraps=cache) as spy,
    ):
        assert season.top(include="profile") == cold
    assert [query for query in queries if "scores_profile" in query["sql"]] == []
    assert [name for name, *_ in spy.method_calls] == ["get_many"]
    assert "profile" not in season.top()[0]


@pytest.mark.parametrize("state", ["live", "final"])
def test_without_a_key_that_may_read_only_ranked_players_have_profiles(api, anonymous, make_season, settings, state):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 3600
    ranked, banned, private = players = [unique("p") for _ in range(3)]
    for player in players:
        ok(put(api, player, **MIA))
    make_season().fill({private: 1})
    season = make_season(public=True)
    season.send_batch([{"player_id": player, "score": 1} for player in (ranked, banned)])
    season.correct("ban", banned)
    season.close() if state == "final" else season.publish()
    writer = in_process(keys.create(unique("k"), ["write"], actor="tests")[1])

    for query in (
        {"include": "profile"},
        {"include": "profile", "region": "DE"},
        {"include": "profile", "region": "FR"},
    ):
        for client, expected in ((api, [MIA] * 3), (anonymous, [MIA, None, None]), (writer, [MIA, None, None])):
            board = Board(client, season.id)
            assert [board.rank(player, **query)["profile"] for player in players] == expected
            assert [member["profile"] for member in board.lookup(players, **query)] == expected
            assert [board.friends(player, [], **query)[0]["profile"] for player in players] == expected
    assert season.get(f"players/{private}/rank", include="profile").headers["Cache-Control"].startswith("private")
    for query in (f"player={private}", f"q={private}", f"player={banned}"):
        assert "Müller" not in anonymous.get(f"/boards/{season.id}/?{query}").text


def test_made_up_ids_and_addresses_add_nothing_to_redis(api, anonymous, make_season, settings):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 3600
    season, made_up = make_season(public=True), [unique("p") for _ in range(20)]
    season.fill({unique("p"): 1})
    anonymous.get(f"/boards/{season.id}/")
    before = set(cache.keys("*"))
    for board in (season, Board(anonymous, season.id)):
        assert {member["profile"] for member in board.lookup(made_up, include="profile")} == {None}
    assert anonymous.get(f"/boards/{season.id}/?player={made_up[0]}").status_code == 200
    assert set(cache.keys("*")) <= before

    with CaptureQueriesContext(connection) as queries:
        season.lookup(made_up, include="profile")
    assert [query for query in queries if "scores_profile" in query["sql"]] == []
    ok(put(api, made_up[0], **MIA))
    assert season.lookup(made_up, include="profile")[0]["profile"] == MIA


def test_erasure_leaves_every_reply_and_changes_no_digest(api, anonymous, make_season):
    player, live, final = unique("p"), make_season(public=True), make_season(public=True)
    ok(put(api, player, **MIA))
    for season in (live, final):
        season.fill({player: 10})
    digest = final.close()["sha256"]
    assert every_view(live, player) == every_view(final, player) == [MIA] * 5

    erase(api, player)
    for season in (live, final):
        assert every_view(season, player) == [None] * 5
        assert season.ranks() == [(player, 10, 1)]
        page = anonymous.get(f"/boards/{season.id}/").text
        assert player in page and "Mia" not in page and "mia.png" not in page
        assert "No player found" in anonymous.get(f"/boards/{season.id}/?q=Mia").text
    final.settle()
    assert [revision["sha256"] for revision in final.finals()] == [digest]
    assert hashlib.sha256(final.get("finals/1/standings.csv").content).hexdigest() == digest
    assert list(AuditEvent.objects.filter(player_id=player).values_list("action", "details")) == [
        ("profile.erased", {})
    ]


@pytest.mark.parametrize("slow", ["read", "write"])
def test_a_slow_request_does_not_put_an_erased_name_back_in_the_cache(api, slow):
    player = unique("p")
    Profile.objects.create(player_id=player, display_name="Mia")
    keep = profiles._keep

    def overtaken(found):
        with mock.patch.object(profiles, "_keep", keep):
            profiles.erase(player, actor="tests")
        keep(found)

    with mock.patch.object(profiles, "_keep", overtaken):
        profiles.cards([player]) if slow == "read" else ok(put(api, player, display_name="Mia"))
    assert profiles.cards([player]) == {player: None}


def test_a_change_that_is_rolled_back_is_never_shown(stores):
    player = unique("p")
    with transaction.atomic():
        profiles.upsert([validation.profile({"player_id": player, "display_name": "Mia"})])
        transaction.set_rollback(True)
    assert profiles.cards([player]) == {player: None}


def test_an_erasure_that_the_cache_missed_shows_once_the_copy_is_no_longer_trusted(api):
    player = unique("p")
    ok(put(api, player, **MIA))
    Profile.objects.filter(pk=player).delete()
    assert profiles.cards([player])[player]
    with mock.patch.object(profiles, "TRUSTED_SECONDS", 0):
        assert profiles.cards([player]) == {player: None}


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "data:image/png;base64,AAAA",
        "ftp://cdn.example.com/a.png",
        "//cdn.example.com/a.png",
        "/a.png",
        "https://",
        "https://[broken/a.png",
        " https://cdn.example.com/a.png",
        "https://cdn.example.com/a\n.png",
        "https://cdn.example.com/" + "a" * 2048,
    ],
    ids=lambda url: repr(url[:32]),
)
def test_an_avatar_that_is_no_http_address_is_refused_with_its_whole_batch(api, url):
    good, bad = unique("p"), unique("p")
    batch = [{"player_id": good, **MIA}, {"player_id": bad, "avatar_url": url}]
    replies = put(api, bad, avatar_url=url), api.post("/internal/v1/players:batchUpsert", json={"players": batch})
    assert [code(reply) for reply in replies] == [(400, "invalid")] * 2
    assert [reply.json()["detail"].partition(":")[0] for reply in replies] == ["avatar_url", "players[1].avatar_url"]
    assert not Profile.objects.filter(pk__in=[good, bad]).exists()
