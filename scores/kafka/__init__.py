"""Results from Kafka. Start at `consumer.py`, the only module that needs the `kafka` extra."""
