import pytest

from tests.support.client import ok, player_path, unique


class Player:
    """A player whom no other test knows, as a global correction reaches every season."""

    def __init__(self, api):
        self.api, self.id = api, f"{unique('jo')}@example.com"

    def request(self, action, **body):
        return self.api.post(f"/internal/v1/{player_path(self.id)}:{action}", json={"reason": "Asked for.", **body})

    def do(self, action, **body):
        return ok(self.request(action, **body))

    def export(self):
        return ok(self.api.get(f"/internal/v1/{player_path(self.id)}/export"))

    def name(self, display_name):
        ok(self.api.put(f"/internal/v1/{player_path(self.id)}", json={"display_name": display_name}))


@pytest.fixture
def jo(api):
    return Player(api)
