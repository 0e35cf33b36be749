"""Results from Kafka. Only `consumer` needs the `kafka` extra."""
