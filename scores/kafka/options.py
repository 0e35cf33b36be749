"""The consumer's librdkafka configuration."""

import json
from typing import Any

from seasons.common.errors import Invalid

DEFAULTS = {"client.id": "rankbook", "auto.offset.reset": "earliest", "auto.commit.interval.ms": 1000}
# librdkafka commits only the offsets that were stored, and the consumer stores one only after the ledger's commit.
FIXED = {"enable.auto.offset.store": False, "enable.auto.commit": True}


def build(brokers: str, group: str, extra: str) -> dict[str, Any]:
    """`extra` is a JSON object. It holds passwords, so no refusal quotes it."""
    if not brokers.strip():
        raise Invalid("Name the brokers, as HOST:PORT,HOST:PORT, in RANKBOOK_KAFKA_BROKERS or with --brokers.")
    if not group.strip():
        raise Invalid("Name the consumer group in RANKBOOK_KAFKA_GROUP or with --group.")
    try:
        given = json.loads(extra or "{}")
    except ValueError:
        given = None
    if not (isinstance(given, dict) and all(isinstance(value, str | int | float) for value in given.values())):
        raise Invalid('RANKBOOK_KAFKA_OPTIONS: write a JSON object, such as {"security.protocol": "SASL_SSL"}.')
    own = {"bootstrap.servers": brokers, "group.id": group, **FIXED}
    if taken := sorted(own.keys() & given.keys()):
        raise Invalid(f"remove {', '.join(taken)}, which Rankbook sets itself.", field="RANKBOOK_KAFKA_OPTIONS")
    return {**DEFAULTS, **given, **own}
