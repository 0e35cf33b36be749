"""The adapters, used as a program written for the first release would use them."""

from django.utils import timezone

from tests.support.client import ok, unique


def test_an_old_program_writes_a_result_through_the_old_names(season):
    from scores import book, intake, ledger  # noqa: PLC0415

    result = intake.result({"event_id": "e1", "player_id": "mia", "score": 7}, now=timezone.now())

    def work(locked):
        opened = book.Book(terms=locked[season.row.pk], players=["mia"])
        reply = ledger.record(book=opened, result=result)
        opened.write()
        return opened.terms.slug, reply.score

    assert book.transact([season.row.pk], ["mia"], work) == (season.id, 7)
    season.publish()
    assert season.ranks() == [("mia", 7, 1)]


def test_an_old_program_finds_players_through_the_old_searches(api, season):
    from scores import finding, profiles  # noqa: PLC0415

    player, name = unique("p"), unique("name")
    ok(api.post("/internal/v1/players:batchUpsert", json={"players": [{"player_id": player, "display_name": name}]}))
    season.send(player, 7)
    assert profiles.search(name[:-1], 5) == [player]
    assert [(hit.player_id, hit.standing.score) for hit in finding.players([season.row], name, 5)] == [(player, 7)]


def test_a_query_is_found_under_its_old_package_and_name():
    from seasons import statements  # noqa: PLC0415

    assert "FOR UPDATE" in statements.load("scores", "open_book")
