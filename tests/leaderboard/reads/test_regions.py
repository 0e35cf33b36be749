import csv
import random
from collections import defaultdict
from unittest import mock

from leaderboard.index.store import Store
from scores.models import Profile
from scores.players import regions
from tests.reference import Reference
from tests.support.client import ok, player_path, unique

AT = "2016-08-01T00:00:00Z"


def total(season, **query):
    return ok(season.get("leaderboard/top", limit=1, **query))["total_players"]


def test_each_federation_equals_the_reference_live_and_final(data, season):
    with (data / "fide_blitz.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    results = [
        {"event_id": "list", "player_id": r["player_id"], "score": int(r["score"]), "region": r["region"] or None}
        | {"finished_at": AT}
        for r in rows
    ]
    references = defaultdict(Reference)
    for result in results:
        references[result["region"]].result(1, **result)
    expected = {region: reference.board() for region, reference in references.items() if region}
    assert len(expected) == 166
    season.send_batch(results)
    season.publish()

    def check():
        for region, board in expected.items():
            assert season.top(region=region) == board
            middle = len(board) // 2
            player = board[middle]["player_id"]
            assert season.neighbors(player, region=region, radius=2) == board[max(0, middle - 2) : middle + 3]
            rank = season.rank(player, region=region)
            assert (rank["rank"], rank["total_players"]) == (board[middle]["rank"], len(board))
        assert total(season) == len(rows)

    check()
    season.close()
    check()


def test_the_regions_and_those_without_one_add_up_to_the_world_at_every_version(season, settings):
    settings.RANKBOOK_BUCKET_LIMIT, settings.RANKBOOK_RETENTION_SECONDS = 16, 3600
    chance, reference, versions = random.Random(5), Reference(), []
    names = ["EU", "EU-West", "eu", "null", "日本"]
    players = [unique("p") for _ in range(40)]
    for _ in range(8):
        for player in chance.sample(players, 10):
            result = {"event_id": unique("e"), "score": chance.randrange(9), "finished_at": AT}
            result["region"] = chance.choice([*names, None, None])
            reference.result(season.send(player, **result)["visible_from_version"], player_id=player, **result)
        for kind, fields in (("set_region", {"region": chance.choice(names)}), (chance.choice(["ban", "unban"]), {})):
            version = season.correct(kind, player, **fields)["visible_from_version"]
            reference.correction(version, kind=kind, player_id=player, **fields)
        versions.append(season.publish())

    for version in versions:
        without = sum(region is None for *_, region in reference.standings(version).values())
        boards = [season.top(region=name, version=version) for name in names]
        assert boards == [reference.board(version, name) for name in names]
        assert sum(total(season, region=name, version=version) for name in names) + without == total(
            season, version=version
        )


def test_an_unknown_region_is_an_empty_board(season):
    season.send("mia", 10, region="DE")
    for step in (season.publish, season.close):
        step()
        for region in ("D", "DEU", "de"):
            assert (season.top(region=region), total(season, region=region)) == ([], 0)
            assert season.rank("mia", region=region)["rank"] is None
            assert season.neighbors("mia", region=region) == []
            assert ok(season.get("leaderboard/distribution", region=region))["bands"] == []


def test_a_player_keeps_the_first_region_known_even_from_a_profile_set_after_their_last_result(api, make_season):
    player, live, final = unique("p"), make_season(), make_season()
    for season in (live, final):
        season.fill({player: 10})
    final.close()
    for region in ("DE", "FR"):
        ok(api.put(f"/internal/v1/{player_path(player)}", json={"region": region}))
    live.publish(), final.settle()
    assert live.ranks(region="DE") == [(player, 10, 1)]
    assert (final.ranks(region="DE"), len(final.finals())) == ([], 1)

    live.send(player, 20, region="BR")
    live.publish()
    assert [total(live, region=region) for region in ("DE", "FR", "BR")] == [1, 0, 0]
    live.correct("set_region", player, region="BR")
    live.publish()
    assert [total(live, region=region) for region in ("DE", "FR", "BR")] == [0, 0, 1]


def test_a_region_that_a_crash_left_in_the_profile_alone_is_adopted_later(season):
    player = unique("p")
    season.fill({player: 10})
    Profile.objects.create(player_id=player, region="DE", region_pending=True)
    regions.adopt_pending()
    season.publish()
    assert season.ranks(region="DE") == [(player, 10, 1)]
    assert not Profile.objects.get(pk=player).region_pending


def test_a_players_reads_run_as_many_redis_commands_with_200_regions_as_with_one(make_season):
    def commands(region_count):
        season = make_season()
        season.send_batch([{"player_id": f"n{n}", "score": n, "region": f"r{n % region_count}"} for n in range(600)])
        season.publish()
        counted = []
        for query in ({}, {"region": "r0"}):
            for read in (season.rank, season.neighbors, lambda player, **query: season.lookup([player], **query)):
                read("n200", **query)
                with mock.patch.object(Store, "run", autospec=True, side_effect=Store.run) as run:
                    read("n200", **query)
                counted.append(sum(len(call.args[1]) for call in run.call_args_list))
        return counted

    with_one = commands(1)
    assert min(with_one) > 0
    assert commands(200) == with_one
