"""One real PostgreSQL and one real Redis serve the tests that run in this process.

Nothing is rolled back or emptied, as the ledger forbids it: each test makes seasons of its own. Tests that start
workers, or break a server, get stores of their own through `tests.support.live`.
"""

import io
import os
import random
import zlib
from itertools import cycle
from pathlib import Path

import environ
import pytest
from django.conf import settings as django_settings
from django.core.management import call_command
from django.db import connection
from django.test import override_settings

from config import celery_app
from config.access import keys
from config.access.models import SCOPES
from config.local import ports
from leaderboard.publishing import scheduler
from tests.support import citus, client, live, servers

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_configure(config):
    """A port is chosen some time before it is used, so parallel processes each choose from ports of their own."""
    if worker := getattr(config, "workerinput", None):
        number, count = int(worker["workerid"].removeprefix("gw")), worker["workercount"]
        own = ports.PORTS[number % count :: count]
        ports.candidates = cycle(random.sample(own, len(own)))


@pytest.fixture(scope="session")
def postgres_server():
    with citus.named_cluster() if citus.URL else servers.postgres(fsync=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with servers.redis() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_setup(postgres_server, redis_server, django_db_blocker):
    """Points this process, and the commands that it starts, at the two servers."""
    django_db_blocker.unblock()
    os.environ.update(DATABASE_URL=postgres_server.url, REDIS_URL=redis_server.url)
    found = environ.Env.db_url_config(postgres_server.url)
    connection.settings_dict.update({name: found[name] for name in ("NAME", "USER", "PASSWORD", "HOST", "PORT")})
    celery_app.conf.update(CELERY_BROKER_URL=redis_server.url)
    with override_settings(
        DATABASE_URL=postgres_server.url,
        REDIS_URL=redis_server.url,
        INDEX_REDIS_URL=redis_server.url,
        CACHES={"default": {**django_settings.CACHES["default"], "LOCATION": redis_server.url}},
    ):
        call_command("migrate", verbosity=0)
        if citus.URL:
            call_command("distribute", shards=citus.SHARDS, stdout=io.StringIO())
        yield
        connection.close()


@pytest.fixture(autouse=True)
def lanes_by_turns(request, monkeypatch):
    """On plain PostgreSQL, half of the tests make their seasons with several lanes. A test's name decides."""
    if not citus.URL and zlib.crc32(request.node.name.encode()) % 2:
        monkeypatch.setattr(django_settings, "RANKBOOK_LANES", citus.SHARDS)


@pytest.fixture(autouse=True)
def uncrowded(monkeypatch):
    """Earlier tests leave many seasons unpublished, which would make a tick in this process wait for a second one."""
    monkeypatch.setattr(scheduler, "CROWDED_SEASONS", 10**9)


@pytest.fixture
def stores(django_db_setup):
    """Use this, not pytest-django's `db`, which would wrap the test in a transaction."""


@pytest.fixture(scope="session")
def api(django_db_setup):
    """The whole WSGI application, in this process, with a key of every scope."""
    return client.in_process(keys.create("tests", SCOPES, actor="tests")[1])


@pytest.fixture(scope="session")
def anonymous(django_db_setup):
    return client.in_process()


@pytest.fixture
def make_season(api):
    return lambda **fields: client.Board.create(api, **fields)


@pytest.fixture
def season(make_season):
    return make_season()


@pytest.fixture(scope="session")
def service(postgres_server):
    """Real web, worker and beat processes, shared by the tests that break nothing."""
    with servers.redis() as redis, live.Service(postgres_server.create_database("service"), redis.url) as running:
        yield running


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("it replays published result tables, and ../shared/data does not exist")
    return DATA
