import pytest

from tests.support.admin_client import Desk


@pytest.fixture
def operator(stores):
    return Desk("Operator")


@pytest.fixture
def second(stores):
    return Desk("Operator")


@pytest.fixture
def support(stores):
    return Desk("Support")


@pytest.fixture
def administrator(stores):
    return Desk("Administrator")
