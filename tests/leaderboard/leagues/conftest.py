import pytest

from tests.support.leagues import LEAGUE, SCORES, first_period


@pytest.fixture
def period(api):
    """A and B are in silver, and C and D in bronze."""
    first = first_period(api, LEAGUE, public=True, test=True)
    for player in "AB":
        first.correct("set_division", player, division="silver")
    first.play(SCORES)
    return first
