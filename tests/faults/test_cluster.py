"""The index on Redis Cluster, through the same code as on one server."""

import pytest
from redis.connection import Connection

from leaderboard import index_connections
from tests.faults import cluster as clusters
from tests.faults.cluster import ask
from tests.faults.match_traffic import MatchTraffic
from tests.faults.rig import SMALL_BUCKETS, Rig
from tests.faults.traffic import Traffic
from tests.leaderboard.test_against_reference import RULES, TIERS, Game
from tests.support.stack import wait_for

pytestmark = pytest.mark.faults


@pytest.fixture(scope="module")
def running_cluster():
    with clusters.running() as running:
        yield running


@pytest.fixture
def cluster(running_cluster):
    running_cluster.wait_until_whole()
    return running_cluster


@pytest.fixture
def in_process(cluster, settings):
    settings.INDEX_REDIS_URL, settings.INDEX_REDIS_CLUSTER = cluster.url, True


@pytest.fixture(scope="module")
def rig(database_url, own_redis, running_cluster):
    index = {"INDEX_REDIS_URL": running_cluster.url, "INDEX_REDIS_CLUSTER": "true"}
    with Rig(database_url, own_redis.url, {**SMALL_BUCKETS, **index}) as running:
        yield running


def test_a_whole_season_on_a_cluster_equals_the_reference(in_process, cluster, make_season, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 4
    game = Game(make_season(**RULES[0], min_score=-50, tiers=TIERS), RULES[0], seed=1)
    keys = f"rb:{{{game.board.row.uid}*"
    versions = []
    for turn in range(3):
        game.play(40)
        game.correct(turn)
        versions.append(game.board.publish())
    assert game.board.rebuild().passed
    for version in versions:
        game.check(version)
    assert all(ask(node, "KEYS", keys) for node in cluster.primaries)

    game.check(game.board.close()["leaderboard_version"])
    assert not any(ask(node, "KEYS", keys) for node in cluster.primaries)


def test_a_batch_costs_round_trips_by_node_and_not_by_player(in_process, make_season, settings, monkeypatch):
    settings.RANKBOOK_BUCKET_LIMIT = 40
    season = make_season()
    players = [f"p{n}" for n in range(1000)]
    season.fill({player: n for n, player in enumerate(players)})
    season.lookup(players)  # Every node has now seen the scripts.
    sends = []
    send = Connection.send_packed_command

    def counted(connection, *args, **kwargs):
        sends.append(connection.port)
        return send(connection, *args, **kwargs)

    monkeypatch.setattr(Connection, "send_packed_command", counted)
    assert [member["rank"] for member in season.lookup(players)] == list(range(1000, 0, -1))
    ports = {node.port for node in index_connections.for_reads()._nodes().get_nodes()}
    to_cluster = [port for port in sends if port in ports]
    # The pointer; then the directory and the buckets, once each on each of three nodes.
    assert len(to_cluster) == 1 + 3 + 3
    assert len(set(to_cluster)) == 3


def test_an_emptied_node_is_rebuilt(rig, cluster):
    with MatchTraffic(rig) as traffic:
        namespace = rig.namespace(traffic.board)
        ask(cluster.primaries[1], "FLUSHALL")
        traffic.until(lambda: rig.namespace(traffic.board) != namespace)


def test_slots_moved_under_load_cost_no_rebuild(rig, cluster):
    with Traffic(rig) as traffic:
        source, target, _ = cluster.primaries
        slots = cluster.slots_in_use(source, f"rb:{{{rig.uid(traffic.board)}*")
        assert len(slots) > 10
        for number, slot in enumerate(slots):
            with cluster.moving(slot, source, target) as move_the_rest:
                traffic.keep_writing(1)
                move_the_rest()
                if number % 8 == 0:  # Until the slot is handed over, it is reached by ASK.
                    traffic.keep_writing(5)
        assert not set(slots) & set(cluster.slots_in_use(source, "*"))
    assert rig.repairs(traffic.board) == []


def test_a_lagging_replica_promoted_over_a_killed_primary_is_caught(rig, cluster):
    with MatchTraffic(rig) as traffic:
        namespace = rig.namespace(traffic.board)
        primary = cluster.nodes[0] if cluster.nodes[0] in cluster.primaries else cluster.primaries[0]
        replica = cluster.replica_of(primary)
        ask(replica, "CONFIG", "SET", "masterauth", "cut off")
        ask(replica, "CLIENT", "KILL", "TYPE", "master")
        traffic.write(traffic.results(traffic.players))
        traffic.flow()
        assert ask(replica, "KEYS", f"rb:{{{rig.uid(traffic.board)}*")

        primary.kill()
        try:
            wait_for(lambda: replica in cluster.primaries)
            traffic.until(lambda: rig.namespace(traffic.board) != namespace)
            traffic.flow()
            # A process that starts now has to find the cluster without the first node of its list.
            rig.run("verify_season", traffic.board.id, check=True)
        finally:
            ask(replica, "CONFIG", "SET", "masterauth", replica.password)
            primary.start()
    assert "index.lost" in rig.repairs(traffic.board)
