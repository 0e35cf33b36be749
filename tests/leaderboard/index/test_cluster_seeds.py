"""A cluster whose addresses have all changed can be found again only by the names that the settings give."""

from config.local.ports import LOOPBACK, free_port
from leaderboard.index.store import Store
from tests.faults.cluster import SETTINGS, SLOTS, ask
from tests.support import servers

OTHER_NAME = "127.1"  # The loopback address, spelled as no node announces it.


def test_the_cluster_client_keeps_a_seed_that_is_not_a_node_s_own_address():
    config = {**SETTINGS, "cluster-port": free_port(), "cluster-announce-ip": LOOPBACK}
    with servers.redis(extra_config=config) as node:
        ask(node, "CLUSTER", "ADDSLOTSRANGE", 0, SLOTS - 1)

        nodes = Store(node.url.replace(LOOPBACK, OTHER_NAME), cluster=True, timeout=10)._nodes().nodes_manager

        assert list(nodes.nodes_cache) == [f"{LOOPBACK}:{node.port}"]
        assert list(nodes.startup_nodes) == [f"{OTHER_NAME}:{node.port}"]
