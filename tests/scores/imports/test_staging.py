import random
import tracemalloc
from datetime import UTC, datetime

from scores.imports import external_sort, staging
from scores.imports.rows import Row

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def results(rows):
    with external_sort.ExternalSort() as staged:
        for line, values in enumerate(rows, 1):
            staged.add(staging.stage(Row(line, values), None, NOW))
        yield from staging.in_line_order(staging.numbered(staged))


def test_derived_ids_are_distinct_and_the_same_in_any_order_of_rows(monkeypatch):
    monkeypatch.setattr(external_sort, "RUN", 130)
    dice = random.Random(1)
    rows = [{"player_id": dice.choice("abc"), "score": dice.randrange(4)} for _ in range(1000)]
    first = list(results(rows))
    ids = {(row.event_id, row.player_id, row.score) for row in first}
    assert len(ids) == 1000
    assert [(row.player_id, row.line) for row in first] == sorted((r["player_id"], n) for n, r in enumerate(rows, 1))
    dice.shuffle(rows)
    assert {(row.event_id, row.player_id, row.score) for row in results(rows)} == ids


def test_a_derived_id_keeps_its_released_form():
    [row] = results([{"player_id": "kim", "score": 10, "match_id": "m", "finished_at": NOW}])
    assert row.event_id == "import-738be094d0c39da22a655a6d-1"


def test_memory_does_not_follow_the_number_of_rows_even_of_one_player(monkeypatch):
    monkeypatch.setattr(external_sort, "RUN", 1000)
    monkeypatch.setattr(external_sort, "BLOCK", 5)

    def peak(count):
        tracemalloc.start()
        try:
            assert sum(1 for _ in results({"player_id": "a", "score": n} for n in range(count))) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20_500) < 2 * peak(2_500)
