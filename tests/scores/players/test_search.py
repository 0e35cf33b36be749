"""The one search, as the admin and the public page use it."""

import html
import os
import re
import subprocess
import sys
import unicodedata
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from leaderboard.pages import search as public
from leaderboard.reads import snapshots
from scores.ledger import refusals
from scores.players import search
from seasons.common import raw_sql
from tests.support.admin_client import AdminClient, words
from tests.support.client import ok, player_path, unique


@pytest.fixture(params=[search.FEW, 29, 0], ids=lambda few: f"{few} are few")
def either_plan(request, monkeypatch):
    monkeypatch.setattr(search, "FEW", request.param)


@pytest.fixture
def support(stores):
    return AdminClient("Support")


def name(api, names):
    players = [{"player_id": player, "display_name": text} for player, text in names.items()]
    ok(api.post("/internal/v1/players:batchUpsert", json={"players": players}))


def in_admin(season, text):
    return [hit.player_id for hit in search.in_seasons([season.row], text, limit=100).rows]


def in_public(season, text, after=""):
    return snapshots.read(season.row, None, None, lambda snapshot: public.find(snapshot, text, None, after))


def found(season, text):
    """Both searches must agree."""
    players = in_admin(season, text)
    assert sorted(member.player_id for member in in_public(season, text).members) == sorted(players)
    return players


def stored_words(player):
    return raw_sql.rows("SELECT words::text FROM scores_searchwords WHERE player_id = %(id)s", {"id": player})


NAMES = {
    "Zoë": ["zoe", "ZOË", unicodedata.normalize("NFD", "Zoë"), "zo"],
    unicodedata.normalize("NFD", "Chloé"): ["chloe", "Chloé"],
    "[TAG] Falcon": ["Falcon", "tag", "[TAG] Fal", "falcon tag"],
    "Mia Schröder": ["Schröder", "schro", "mia s"],
    "★Søren_Weiß★": ["soren", "WEISS", "weiß"],
    "İpek Işık": ["ipek", "ISIK"],
    "Οδυσσέας": ["ΟΔΥΣΣΕΑΣ", "ΟΔΥΣ"],
    "Пётр «Великий»": ["петр", "ВЕЛИК"],
    "山田　太郎": ["山", "太郎"],
    "김민준": ["김민"],
    "مُحَمَّد علي": ["محمد", "علي"],
    "राहुल शर्मा": ["शर्मा"],
    "Ｗｉｄｅ": ["wide"],
    "🔥🔥": ["🔥"],
    "'\\:*": ["'\\", "'\\:*"],
    "㌖" * 128: ["㌖", "㌖" * 128],
}


def test_any_word_of_a_name_or_its_start_finds_the_player_in_any_script(api, season, either_plan):
    players = {text: unique("p") for text in NAMES}
    name(api, {player: text for text, player in players.items()})
    season.fill(dict.fromkeys(players.values(), 1))
    for text, queries in NAMES.items():
        for query in queries:
            assert found(season, query) == [players[text]], query
    for query in ("alcon", "mia falcon", "%", "_", "&|!()", "\u0301"):
        assert found(season, query) == [], query


def test_any_word_of_an_id_finds_a_player_without_a_profile(season, either_plan):
    season.fill({"Gadget": 1, "steam|Émile-77": 2})
    for step in (season.publish, season.close):
        step()
        assert found(season, "gadget") == found(season, "Gad") == ["Gadget"]
        assert found(season, "emile") == found(season, "STEAM|") == found(season, "77") == ["steam|Émile-77"]


def test_matches_in_other_seasons_neither_show_nor_hide_anyone(api, make_season, season, either_plan):
    others, zed = [unique("a") for _ in range(160)], unique("z")
    name(api, {**dict.fromkeys(others, "Alex Abbot"), zed: "Alex Zed"})
    make_season().fill(dict.fromkeys(others, 1))
    season.fill({zed: 1})
    assert found(season, "Alex") == [zed]


def test_a_changed_or_erased_name_is_forgotten_and_the_id_is_still_found(api, season):
    player = unique("p")
    name(api, {player: "Oldname"})
    season.fill({player: 1})
    name(api, {player: "Newname"})
    assert (found(season, "oldname"), found(season, "newname")) == ([], [player])
    assert api.delete(f"/internal/v1/{player_path(player)}").is_success
    assert (found(season, "newname"), found(season, player[:-1].upper())) == ([], [player])
    assert stored_words(player) == [(f"'{player}'",)]


def test_a_player_is_indexed_once_however_many_results_and_seasons_they_have(make_season):
    player = unique("p")
    for season in (make_season(), make_season()):
        season.send(player, 1)
        season.send(player, 2)
    assert len(stored_words(player)) == 1


def test_only_the_admin_finds_a_player_whose_only_result_is_held(api, make_season, either_plan):
    season, player = make_season(late_policy="review"), unique("Late-")
    name(api, {player: "Tardy Tom"})
    season.fill({"punctual": 1})
    season.close()
    assert season.apply(player, 5).json()["outcome"] == "held"
    assert in_admin(season, "tom") == in_admin(season, "late") == [player]
    assert in_public(season, "tom").members == in_public(season, player).members == []


def test_a_refused_players_words_expire_with_the_refusal(make_season, settings):
    season, player = make_season(late_policy="reject"), unique("Refused-")
    season.close()
    assert season.apply(player, 5).status_code == 409
    assert in_admin(season, "refused") == [player]
    before = len(stored_words(player))
    settings.RANKBOOK_REFUSAL_RETENTION_DAYS = 1
    refusals.delete_expired(timezone.now() + timedelta(days=2))
    assert in_admin(season, "refused") == []
    assert (before, stored_words(player)) == (1, [])


def test_thirty_players_of_one_name_can_be_paged_through_and_told_apart(api, season, support, either_plan):
    players = sorted(unique("p") for _ in range(30))
    name(api, dict.fromkeys(players, "Alex"))
    season.fill(dict.fromkeys([*players, "alex"], 1))
    first = support.get("players/", q="alex", season=season.id)
    link = html.unescape(re.search(r'href="([^"]*)">Next page', first.text)[1])
    assert re.findall(r"Alex (p\w+)", words(first) + support.read(f"players/{link}")) == players
    page = in_public(season, "alex")
    rest = in_public(season, "alex", page.after)
    assert sorted(member.player_id for member in page.members + rest.members) == ["alex", *players]
    assert (page.more, page.exact, rest.more, rest.after) == (True, False, False, None)


def test_only_an_exact_id_leads_straight_to_a_player(season, support):
    season.fill({"user1234": 1})
    for text, straight in (("user123", False), ("USER1234", False), ("user1234", True)):
        reply = support.get("players/", q=text, season=season.id)
        assert "user1234" in words(reply)
        assert bool(reply.redirect_chain) == in_public(season, text).exact == straight


def test_a_search_that_meets_its_time_limit_says_so(postgres_server, season, support, monkeypatch):
    season.fill({"ada": 1})
    monkeypatch.setattr(search, "SEASONS_SECONDS", 0.2)
    with psycopg.connect(postgres_server.url) as other:
        other.execute("LOCK TABLE scores_searchwords")
        page = support.read("players/", q="ad", season=season.id)
        matches = in_public(season, "ada")
    assert "The search took more than 0.2 s" in page and "Nobody matches" not in page
    assert (matches.names_searched, matches.exact) == (False, True)


def test_an_owner_who_is_no_superuser_upgrades_a_database_with_the_locale_c(postgres_server):
    owner = unique("owner")
    with psycopg.connect(postgres_server.url, autocommit=True) as server:
        server.execute(f"CREATE ROLE {owner} LOGIN PASSWORD 'secret'")
        server.execute(f"CREATE DATABASE {owner} OWNER {owner} TEMPLATE template0 LOCALE 'C'")
    url = f"postgresql://{owner}:secret@127.0.0.1:{postgres_server.port}/{owner}"

    def migrate(*arguments):
        command = [sys.executable, "-m", "django", "migrate", "--settings=config.settings", "scores", *arguments]
        subprocess.run(command, env={**os.environ, "DATABASE_URL": url}, check=True, capture_output=True)

    migrate("0005")
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("INSERT INTO scores_profile VALUES ('p-1', '«ПЁТР» Zoë', NULL, NULL, false)")
        database.execute("CREATE TABLE scores_standing_1 PARTITION OF scores_standing FOR VALUES IN (1)")
        database.execute(
            "INSERT INTO scores_standing (season_id, player_id, epoch, nonzero, banned, score_version)"
            " SELECT 1, 'Gadget-' || n, 1, false, false, 1 FROM generate_series(1, 2500) AS n"
        )
        migrate()
        matching = "SELECT count(*) FROM scores_searchwords WHERE words @@ %s::tsquery"
        counts = [database.execute(matching, [query]).fetchone()[0] for query in ("петр & zoe & p", "gadget")]
    assert counts == [1, 2500]
