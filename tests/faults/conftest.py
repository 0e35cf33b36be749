import pytest

from tests.faults.rig import Rig
from tests.support import servers


@pytest.fixture(scope="package")
def own_postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="module")
def own_redis():
    with servers.redis() as server:
        yield server


@pytest.fixture(scope="module")
def database_url(own_postgres, request):
    return own_postgres.create_database(request.module.__name__.rpartition(".")[2])


@pytest.fixture(scope="module")
def rig(database_url, own_redis):
    with Rig(database_url, own_redis.url) as running:
        yield running
