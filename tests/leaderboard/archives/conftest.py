import pytest

from tests.leaderboard.archives.seasons import play


@pytest.fixture
def final(make_season):
    return play(make_season(late_policy="review", ties="first_to_reach"))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cold storage" / "season"
