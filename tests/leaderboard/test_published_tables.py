"""Real result tables, sent over HTTP to real processes, come out with their published ranks."""

import csv
from collections import Counter, defaultdict


def seasons_of(path):
    seasons = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            seasons[row["season"]].append(row)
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
