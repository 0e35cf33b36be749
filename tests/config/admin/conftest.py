import pytest

from tests.support.admin_client import AdminClient


@pytest.fixture
def operator(stores):
    return AdminClient("Operator")


@pytest.fixture
def second(stores):
    return AdminClient("Operator")


@pytest.fixture
def support(stores):
    return AdminClient("Support")


@pytest.fixture
def administrator(stores):
    return AdminClient("Administrator")
