import zlib

import pytest

from tests.faults.rig import SMALL_BUCKETS, Rig
from tests.support import citus, servers


@pytest.fixture(scope="package")
def own_postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="module")
def own_redis():
    with servers.redis() as server:
        yield server


@pytest.fixture(scope="module")
def database_url(request):
    """A module that breaks its server cannot have the cluster that the environment names."""
    breaks_it = getattr(request.module, "BREAKS_POSTGRES", False)
    server = request.getfixturevalue("postgres_server" if citus.URL and not breaks_it else "own_postgres")
    return server.create_database(request.module.__name__.rpartition(".")[2])


@pytest.fixture(scope="module")
def rig(database_url, own_redis, request):
    """About half of the modules make their seasons with several lanes. A module's name decides."""
    lanes = {"RANKBOOK_LANES": str(citus.SHARDS)} if zlib.crc32(request.module.__name__.encode()) % 2 else {}
    with Rig(database_url, own_redis.url, SMALL_BUCKETS | lanes) as running:
        yield running
