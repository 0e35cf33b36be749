"""The real command against librdkafka's mock cluster, which runs inside the test's producer, on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psycopg
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from config.local import processes
from scores.models import Entry, Refusal
from tests.scores.imports.test_import_scores import standings
from tests.scores.kafka.test_messages import result
from tests.support import servers
from tests.support.live import Service
from tests.support.stack import wait_for

TOPIC = "results"
PARTITIONS = range(4)
# So that the group soon gives up on a member that is killed or paused.
IMPATIENT = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 500, "max.poll.interval.ms": 4000}


class Cluster:
    def __init__(self, folder):
        self.producer = Producer({"test.mock.num.brokers": 1})
        [broker] = self.producer.list_topics(TOPIC, timeout=60).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        self.sent = 0
        self.log = folder / "consumer.log"

    def send(self, values, **options):
        for value in values:
            self.producer.produce(TOPIC, value, **{"partition": self.sent % len(PARTITIONS), **options})
            self.sent += 1
        assert self.producer.flush(60) == 0

    def committed(self):
        with closing(Consumer({"bootstrap.servers": self.address, "group.id": "rankbook"})) as onlooker:
            offsets = onlooker.committed([TopicPartition(TOPIC, number) for number in PARTITIONS], timeout=60)
        return sum(max(offset.offset, 0) for offset in offsets)

    def environment(self, base=os.environ, **options):
        return {**base, "RANKBOOK_KAFKA_BROKERS": self.address, "RANKBOOK_KAFKA_OPTIONS": json.dumps(options)}

    @contextmanager
    def consumer(self, base=os.environ, **options):
        command = processes.rankbook("consume_scores", "--topic", TOPIC)
        env = {**self.environment(base, **options), "PYTHONPATH": str(processes.CODE_ROOT)}
        with self.log.open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
            try:
                yield process
            finally:
                process.kill()
                print(self.log.read_text())


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0


def test_results_are_ranked_bad_messages_are_passed_and_sigterm_commits(cluster, make_season):
    board = make_season(ties="first_to_reach")
    cluster.send([b"{", None, result("absent"), result(board.id, "abe", 50)], partition=0)
    cluster.send([result(board.id, "zed", 50)], partition=0, timestamp=1_700_000_000_123)
    # Too seldom to happen, so the commit is that of the exit.
    with cluster.consumer(**{"auto.commit.interval.ms": 600_000}) as process:
        wait_for(lambda: len(standings(board.id)) == 2)
        stop(process)
    assert "Stopped. Messages: 2 accepted, 3 refused." in cluster.log.read_text()
    assert cluster.committed() == 5
    assert Refusal.objects.get(source__startswith="kafka:results:0:0:", message="{").code == "invalid"
    board.publish()
    assert board.ranks() == [("zed", 50, 1), ("abe", 50, 2)]
    assert board.top()[0]["achieved_at"] == "2023-11-14T22:13:20.123000Z"


@pytest.mark.faults
def test_with_the_broker_down_the_consumer_says_so_without_flooding_the_log_and_still_stops(cluster, season):
    cluster.send([result(season.id)])
    with cluster.consumer(**IMPATIENT, **{"auto.commit.interval.ms": 600_000}) as process:
        wait_for(lambda: standings(season.id))
        cluster.producer.close()
        wait_for(lambda: "Connection refused" in cluster.log.read_text())
        stop(process)
    said = [line.partition(" ")[2] for line in cluster.log.read_text().splitlines()]
    assert max(map(said.count, said)) <= 3


def test_an_unknown_option_is_named(cluster, stores):
    with cluster.consumer(**{"sasl.mechanizm": "PLAIN"}) as process:
        assert process.wait(60) == 1
    assert 'RANKBOOK_KAFKA_OPTIONS: No such configuration property: "sasl.mechanizm"' in cluster.log.read_text()


def test_without_the_extra_the_command_says_what_to_install(stores):
    script = "import sys; sys.modules['confluent_kafka'] = None; from config.cli import main; main()"
    command = [sys.executable, "-c", script, "consume_scores", "--topic", TOPIC]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 1
    assert "pip install 'confluent-kafka" in finished.stderr


@pytest.mark.faults
def test_a_consumer_killed_half_way_and_run_again_counts_every_message_once(cluster, make_season):
    board = make_season(policy="sum")
    cluster.send(result(board.id, f"p{n % 7}", -1 if n % 101 == 0 else 3) for n in range(21_210))
    entries = Entry.objects.filter(season__slug=board.id)
    with cluster.consumer(**IMPATIENT) as process:
        while process.poll() is None and entries.count() < 3000:
            time.sleep(0.01)
    assert 3000 <= entries.count() < 21_000
    with cluster.consumer(**IMPATIENT) as process:
        wait_for(lambda: cluster.committed() == cluster.sent)
        stop(process)
    assert entries.count() == 21_000
    assert standings(board.id) == {f"p{n}": 9000 for n in range(7)}
    assert Refusal.objects.filter(season__slug=board.id).count() == 210


@pytest.mark.faults
def test_with_postgresql_down_the_consumer_waits_commits_nothing_and_loses_nothing(cluster):
    with servers.postgres() as postgres, servers.redis() as redis, Service(postgres.url, redis.url, only=["web"]) as up:
        board = up.make_season(policy="sum")

        def total():
            with psycopg.connect(postgres.url) as connection:
                return connection.execute("SELECT sum(score) FROM scores_standing").fetchone()[0]

        def send(count):
            cluster.send(result(board.id) for _ in range(count))

        send(10)
        with cluster.consumer(up.env, **IMPATIENT) as process:
            wait_for(lambda: cluster.committed() == 10)
            postgres.stop()
            send(20)
            wait_for(lambda: "Paused" in cluster.log.read_text())
            stop(process)
        assert cluster.committed() == 10

        with cluster.consumer(up.env, **IMPATIENT) as process:
            wait_for(lambda: "Paused" in cluster.log.read_text())
            send(30)
            paused = time.monotonic()  # Long enough to be put out of the group.
            wait_for(lambda: time.monotonic() - paused > 1.5 * IMPATIENT["max.poll.interval.ms"] / 1000)
            assert cluster.committed() == 10
            postgres.start()
            wait_for(lambda: cluster.committed() == 60)
            stop(process)
        assert "max.poll.interval.ms" in cluster.log.read_text() or "maximum poll interval" in cluster.log.read_text()
        assert total() == 60


def test_with_postgresql_read_only_the_consumer_waits_and_then_writes_on_a_new_connection(
    cluster, season, postgres_server
):
    cluster.send([result(season.id)])
    with psycopg.connect(postgres_server.url, autocommit=True) as own:
        read_only = f"ALTER DATABASE {own.info.dbname} SET default_transaction_read_only = {{}}"
        own.execute(read_only.format("on"))
        try:
            with cluster.consumer() as process:
                wait_for(lambda: "Paused" in cluster.log.read_text() or process.poll() is not None)
                assert (process.poll(), cluster.committed()) == (None, 0)
                own.execute(read_only.format("DEFAULT"))
                wait_for(lambda: standings(season.id))
                stop(process)
        finally:
            own.execute(read_only.format("DEFAULT"))
    assert cluster.committed() == 1


@pytest.mark.parametrize("mechanism", ["GSSAPI", "AWS_MSK_IAM"])
def test_a_login_that_the_wheel_lacks_is_named(cluster, stores, mechanism):
    with cluster.consumer(**{"security.protocol": "SASL_SSL", "sasl.mechanism": mechanism}) as process:
        assert process.wait(60) == 1
    assert re.search(f"RANKBOOK_KAFKA_OPTIONS: .*{mechanism}", cluster.log.read_text())
