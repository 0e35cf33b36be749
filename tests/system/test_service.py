"""Real web, worker and beat processes, with nothing broken."""


def test_the_workers_publish_close_and_amend_a_season_by_themselves(service):
    season = service.make_season()
    season.fill({"ada": 3, "bo": 5, "cy": 3})
    assert season.ranks() == [("bo", 5, 1), ("ada", 3, 2), ("cy", 3, 2)]

    assert season.close()["total_players"] == 3
    season.correct("ban", "bo")
    season.settle()

    assert season.ranks() == [("ada", 3, 1), ("cy", 3, 1)]
    assert [final["revision"] for final in season.finals()] == [1, 2]
