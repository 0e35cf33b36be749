"""For `consume_scores`. There is no default broker."""

from config.settings.base import env

RANKBOOK_KAFKA_BROKERS = env.str("RANKBOOK_KAFKA_BROKERS", "")
RANKBOOK_KAFKA_GROUP = env.str("RANKBOOK_KAFKA_GROUP", "rankbook")
# JSON, left as text here so that a slip in it stops the consumer alone.
RANKBOOK_KAFKA_OPTIONS = env.str("RANKBOOK_KAFKA_OPTIONS", "")
