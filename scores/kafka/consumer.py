"""The loop that takes batches from Kafka. Delivery is at least once, and event ids make that exactly once."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

import confluent_kafka as kafka
from django.db import InterfaceError, OperationalError, close_old_connections
from django.utils import timezone

from scores.kafka import messages
from seasons.common import values
from seasons.common.errors import Invalid, Unavailable
from seasons.common.retries import retry

log = logging.getLogger(__name__)
client_log = log.getChild("client")

BATCH_SECONDS = 0.1
RETRY_SECONDS = 1


class _Stopped(Exception):
    """The consumer was asked to stop while it waited for PostgreSQL."""


def consume(topics: Sequence[str], options: dict[str, Any], *, stopping: Callable[[], bool]) -> Counter[str]:
    """Runs until `stopping()`, and gives a count of each outcome."""
    totals: Counter[str] = Counter()
    try:
        consumer = kafka.Consumer({**options, "logger": client_log})
    except kafka.KafkaException as error:
        raise Invalid(error.args[0].str(), field="RANKBOOK_KAFKA_OPTIONS") from None
    try:
        # Closing commits what is stored, and hands the partitions to the rest of the group.
        with closing(consumer), suppress(_Stopped):
            consumer.subscribe(list(topics))
            while not stopping():
                if batch := _fetch(consumer):
                    totals += _write([_message(record) for record in batch], stopping)
                    _store_offsets(consumer, batch)
    except kafka.KafkaException as error:
        raise Unavailable("kafka_failed", f"Kafka failed: {error.args[0].str()}") from None
    return totals


def _fetch(consumer: kafka.Consumer) -> list[kafka.Message]:
    batch = []
    for record in consumer.consume(values.MAX_BATCH, BATCH_SECONDS):
        if (error := record.error()) is None:
            batch.append(record)
        elif error.fatal() or error.code() == kafka.KafkaError._FATAL:
            raise kafka.KafkaException(error)
        else:
            client_log.warning("%s", error.str())
    return batch


def _message(record: kafka.Message) -> messages.KafkaMessage:
    _, milliseconds = record.timestamp()
    # The source includes the time, because a topic that is made again starts its offsets again.
    source = f"kafka:{record.topic()}:{record.partition()}:{record.offset()}:{milliseconds}"
    known = 0 < milliseconds < values.LATEST.timestamp() * 1000
    return messages.KafkaMessage(
        source, record.value(), datetime.fromtimestamp(milliseconds / 1000, UTC) if known else None
    )


def _write(batch: list[messages.KafkaMessage], stopping: Callable[[], bool]) -> Counter[str]:
    """Keeps trying this batch through an outage, so that no later offset can be stored before its own."""
    paused = False

    def attempt() -> Counter[str]:
        close_old_connections()
        return messages.take(batch, now=timezone.now())

    def wait(error: Exception) -> None:
        nonlocal paused
        if not paused:
            log.warning("Paused until PostgreSQL takes writes: %s", str(error).partition("\n")[0])
        paused = True
        time.sleep(RETRY_SECONDS)
        if stopping():
            raise _Stopped

    counts = retry(attempt, on=(OperationalError, InterfaceError, Unavailable), recover=wait)
    if paused:
        log.warning("Resumed.")
    if counts["refused"]:
        log.warning("Refused %d of %d messages; see Refusals in the admin.", counts["refused"], len(batch))
    return counts


def _store_offsets(consumer: kafka.Consumer, batch: list[kafka.Message]) -> None:
    for last in {(record.topic(), record.partition()): record for record in batch}.values():
        # Refused if the partition has gone to another consumer, which then takes these messages again.
        with suppress(kafka.KafkaException):
            consumer.store_offsets(last)
