"""A real Redis Cluster: three primaries, each with a replica."""

import secrets
from contextlib import ExitStack, contextmanager

from redis import Redis
from redis.crc import key_slot

from config.local.ports import LOOPBACK, free_port
from tests.support import servers
from tests.support.stack import wait_for

SLOTS = 16384
SETTINGS = {
    "cluster-enabled": "yes",
    "cluster-node-timeout": 3000,
    "cluster-replica-validity-factor": 0,  # A replica takes over however far behind it is.
    "cluster-allow-replica-migration": "no",
    "repl-diskless-sync-delay": 0,
}


def ask(node, *command):
    """The reply as the server words it."""
    with Redis.from_url(node.url, protocol=2, decode_responses=True, socket_timeout=60) as client:
        client.response_callbacks.clear()
        return client.execute_command(*command)


def info(node, section):
    return dict(line.split(":", 1) for line in ask(node, "INFO", section).splitlines() if ":" in line)


class Cluster:
    def __init__(self, nodes):
        self.nodes = nodes

    @property
    def url(self):
        return ",".join(node.url for node in self.nodes)

    @property
    def primaries(self):
        return [node for node in self.nodes if node.running and ask(node, "ROLE")[0] == "master"]

    def _ranges(self, node=None):
        return ask(node or next(node for node in self.nodes if node.running), "CLUSTER", "SLOTS")

    def owner(self, slot):
        port = next(primary[1] for low, high, primary, *_ in self._ranges() if low <= slot <= high)
        return next(node for node in self.nodes if node.port == port)

    def replica_of(self, primary):
        return next(node for node in self.nodes if info(node, "replication").get("master_port") == str(primary.port))

    def slots_in_use(self, node, pattern):
        return sorted({key_slot(key.encode()) for key in ask(node, "KEYS", pattern)})

    def wait_until_whole(self):
        def whole(node):
            role = ask(node, "ROLE")
            linked = role[3] == "connected" if role[0] == "slave" else len(role[2]) == 1
            lines = ask(node, "CLUSTER", "NODES")
            return linked and lines.count("slave") == 3 and "cluster_state:ok" in ask(node, "CLUSTER", "INFO")

        wait_for(lambda: all(map(whole, self.nodes)))

    @contextmanager
    def moving(self, slot, source, target):
        """What `redis-cli --cluster reshard` does. Within the block one key has moved and the others have not."""
        ids = {node: ask(node, "CLUSTER", "MYID") for node in (source, target)}

        def migrate(most):
            keys = ask(source, "CLUSTER", "GETKEYSINSLOT", slot, most)
            if keys:
                ask(source, "MIGRATE", LOOPBACK, target.port, "", 0, 60_000, "AUTH", target.password, "KEYS", *keys)
            return keys

        ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", ids[source])
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", ids[target])
        migrate(1)
        try:
            yield lambda: migrate(100)
        finally:
            while migrate(100):
                pass
            for node in dict.fromkeys([target, source, *self.primaries]):
                ask(node, "CLUSTER", "SETSLOT", slot, "NODE", ids[target])


@contextmanager
def running():
    password = secrets.token_hex(16)
    with ExitStack() as stack:
        nodes, bus_ports = [], []
        for _ in range(6):
            bus_ports.append(free_port())
            settings = {**SETTINGS, "cluster-port": bus_ports[-1]}
            nodes.append(stack.enter_context(servers.redis(extra_config=settings, password=password)))
        for number, node in enumerate(nodes):
            ask(node, "CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, node in enumerate(nodes[:3]):
            ask(node, "CLUSTER", "ADDSLOTSRANGE", SLOTS * number // 3, SLOTS * (number + 1) // 3 - 1)
        for node in nodes[1:]:
            ask(node, "CLUSTER", "MEET", LOOPBACK, nodes[0].port, bus_ports[0])
        for primary, replica in zip(nodes[:3], nodes[3:], strict=True):
            name = ask(primary, "CLUSTER", "MYID")
            wait_for(lambda replica=replica, name=name: name in ask(replica, "CLUSTER", "NODES"))
            ask(replica, "CLUSTER", "REPLICATE", name)
        cluster = Cluster(nodes)
        cluster.wait_until_whole()
        yield cluster
