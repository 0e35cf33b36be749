"""Real result tables, sent over HTTP to real processes, come out with their published ranks."""

import csv
from collections import Counter, defaultdict

from tests.support.client import ok


def seasons_of(path, column="season"):
    seasons = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            seasons[row[column]].append(row)
    return seasons


def served(service, seasons, **rules):
    """{season: {player: (score, rank)}}, by the look-up; the top must say the same."""
    boards = {name: service.make_season(**rules) for name in seasons}
    for name, rows in seasons.items():
        copied = ("player_id", "event_id", "finished_at", "region")
        results = [{**{key: row[key] for key in copied if row.get(key)}, "score": int(row["score"])} for row in rows]
        assert {reply["outcome"] for reply in boards[name].send_batch(results)} == {"accepted"}
    tables = {}
    for name, board in boards.items():
        version, ids = board.publish(), sorted({row["player_id"] for row in seasons[name]})
        found = [m for start in range(0, len(ids), 1000) for m in board.lookup(ids[start : start + 1000])]
        assert sorted(found, key=lambda member: member["position"]) == board.top(version=version)
        tables[name] = {member["player_id"]: (member["score"], member["rank"]) for member in found}
    return tables


def official(seasons, score="score"):
    return {
        name: {row["player_id"]: (int(row[score]), int(row["official_rank"])) for row in rows}
        for name, rows in seasons.items()
    }


def test_every_olympiad_rank_is_the_official_one(service, data):
    seasons = seasons_of(data / "imo.csv")
    assert sum(map(len, seasons.values())) == 15_928
    assert served(service, seasons) == official(seasons)


def test_every_cubing_rank_is_the_official_one(service, data):
    seasons = seasons_of(data / "wca_333_average.csv")
    assert sum(map(len, seasons.values())) == 10_000
    assert served(service, seasons, order="asc") == official(seasons)


def test_every_formula_1_total_and_every_untied_rank_is_the_official_one(service, data):
    tables = served(service, seasons_of(data / "f1.csv"), policy="sum")
    published = official(seasons_of(data / "f1.official.csv"), "official_score")
    assert sum(map(len, published.values())) == 770
    for name, drivers in published.items():
        holders = Counter(score for score, _ in tables[name].values())
        for driver, (score, rank) in drivers.items():
            assert tables[name][driver][0] == score, (name, driver)
            assert holders[score] > 1 or tables[name][driver][1] == rank, (name, driver)


def test_every_rank_of_the_medal_table_is_the_official_one(make_season, data):
    with (data / "medals.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    season = make_season(tiebreakers=[{"name": "silver", "order": "desc"}, {"name": "bronze", "order": "desc"}])
    season.send_batch(
        {
            "player_id": r["player_id"],
            "score": int(r["gold"]),
            "tiebreakers": {m: int(r[m]) for m in ("silver", "bronze")},
        }
        for r in rows
    )
    published = {row["player_id"]: int(row["official_rank"]) for row in rows}
    assert len(published) == 93
    season.publish()
    assert {player: rank for player, _, rank in season.ranks()} == published
    season.close()
    assert {m["player_id"]: m["rank"] for m in season.pages("finals/1/standings", "members")} == published


def test_every_fastest_lap_on_303_boards_has_its_official_rank(make_season, data):
    def milliseconds(time):
        minutes, _, seconds = time.rpartition(":")
        return int(minutes or 0) * 60_000 + int(seconds.replace(".", ""))

    races = seasons_of(data / "f1_laps.csv", "board_id")
    laps = [row for rows in races.values() for row in rows]
    rules = {"order": "asc", "format": "duration", "decimals": 3, "tiebreakers": [{"name": "lap", "order": "asc"}]}
    season = make_season(boards=[{"board_id": "gp-*", "max_score": 3_600_000, **rules}])
    season.send_batch(
        {
            **{k: r[k] for k in ("board_id", "player_id")},
            "score": milliseconds(r["time"]),
            "tiebreakers": {"lap": int(r["lap"])},
        }
        for r in laps
    )
    published = {
        (r["board_id"], r["player_id"]): (int(r["official_rank"]), r["time"] if ":" in r["time"] else f"0:{r['time']}")
        for r in laps
    }
    assert (len(races), len(published)) == (303, 6151)
    season.publish()
    live = {(race, m["player_id"]): (m["rank"], m["score_text"]) for race in races for m in season.top(board_id=race)}
    assert live == published
    assert ok(season.get("boards", limit=1000))["boards"][1]["total_players"] == len(races[min(races)])
    season.close()
    lines = csv.DictReader(season.get("finals/1/standings.csv").text.splitlines())
    assert {(r["board_id"], r["player_id"]): int(r["rank"]) for r in lines} == {k: v[0] for k, v in published.items()}
