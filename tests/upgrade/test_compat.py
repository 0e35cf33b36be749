"""The adapters, used as a program written for the first release would use them."""

from django.utils import timezone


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


def test_a_query_is_found_under_its_old_package_and_name():
    from seasons import statements  # noqa: PLC0415

    assert "FOR UPDATE" in statements.load("scores", "open_book")
