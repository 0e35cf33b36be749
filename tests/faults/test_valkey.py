"""Valkey as index, cache and broker."""

import pytest

from tests.faults.rig import Rig
from tests.faults.traffic import Traffic
from tests.support import servers

pytestmark = pytest.mark.faults


def test_a_season_is_published_rebuilt_and_closed_on_valkey(database_url):
    with servers.redis(program="valkey-server") as valkey, Rig(database_url, valkey.url) as rig:
        with Traffic(rig) as traffic, rig.redis() as client:
            assert client.info()["server_name"] == "valkey"
            namespace = rig.namespace(traffic.board)
            client.flushall()
            traffic.until(lambda: rig.namespace(traffic.board) != namespace)
        assert traffic.board.close()["total_players"] == len(traffic.model.board())
        assert traffic.board.top() == traffic.model.board()
