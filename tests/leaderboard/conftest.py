import pytest

from tests.support.index_internals import SCORES, IndexInternals


@pytest.fixture
def index(season):
    """Of a season that has SCORES as its version 1."""
    assert season.fill(SCORES) == 1
    return IndexInternals(season)
