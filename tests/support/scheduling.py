"""A pytest plugin that spreads the tests over processes, and chooses those of `make quick`."""

import subprocess
from collections import defaultdict
from unittest import mock

import pytest

SHARED_STORES = ("postgres_server", "redis_server")
# A test module that imports one of these names starts processes, so it is likely to be slow.
SLOW_IMPORTS = {"subprocess", "Stack", "Service", "live", "browser"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that start processes or a browser")


def pytest_configure(config):
    if config.option.quick:
        config.pluginmanager.register(Quick())


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Keeps the tests that share a stack in one process, and starts the slow groups first."""
    groups = defaultdict(list)
    for item in items:
        name = "service" if _uses_shared_service(item) else item.module.__name__
        item.add_marker(pytest.mark.xdist_group(name))
        groups[name].append(item)
    items[:] = [item for group in sorted(groups.values(), key=_expected_length, reverse=True) for item in group]


def _uses_shared_service(item):
    """A module that defines a `service` fixture has a stack of its own."""
    return "service" in item.fixturenames and not hasattr(item.module, "service")


def _expected_length(group):
    """A guess that is only good for sorting. A test with a `timeout` mark is known to be long."""
    timeout = max((mark.args[0] for item in group for mark in item.iter_markers("timeout")), default=0)
    starts_processes = any(_uses_shared_service(item) or SLOW_IMPORTS & vars(item.module).keys() for item in group)
    return timeout, starts_processes or bool(group[0].get_closest_marker("faults")), len(group)


class Quick:
    """Skips a test as soon as it, or one of its fixtures, tries to start a process other than the shared stores."""

    def __init__(self):
        self._starting_store = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session):
        if session.config.pluginmanager.has_plugin("dsession"):  # This process only hands the tests out.
            return (yield)
        start = subprocess.Popen.__init__

        def guarded(*args, **kwargs):
            if not self._starting_store:
                pytest.skip("it starts a process, so it is left to `make test`")
            start(*args, **kwargs)

        with mock.patch.object(subprocess.Popen, "__init__", guarded):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        with mock.patch.object(self, "_starting_store", fixturedef.argname in SHARED_STORES):
            return (yield)
