import signal
from argparse import ArgumentParser
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from scores.kafka import options
from seasons import commands

if INSTALLED := bool(find_spec("confluent_kafka")):
    from scores.kafka import consumer


class Command(commands.RankbookCommand):
    help = "Take results from Kafka until stopped. A message is a result's JSON with its season_id."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--topic", action="append", required=True, help="may be given more than once")
        parser.add_argument(
            "--brokers", default=settings.RANKBOOK_KAFKA_BROKERS, help="HOST:PORT,...; or RANKBOOK_KAFKA_BROKERS"
        )
        parser.add_argument("--group", default=settings.RANKBOOK_KAFKA_GROUP, help="or RANKBOOK_KAFKA_GROUP")

    def handle(self, *, topic: list[str], brokers: str, group: str, **flags: Any) -> None:
        if not INSTALLED:
            raise CommandError(
                "This needs Rankbook's kafka extra. Install it with: pip install 'confluent-kafka>=2.10,<3'"
            )
        configuration = options.build(brokers, group, settings.RANKBOOK_KAFKA_OPTIONS)
        received: list[int] = []
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, frame: received.append(number))
        self.stderr.write(f"Consuming {', '.join(topic)} in group {group}.", style_func=str)
        totals = consumer.consume(topic, configuration, stopping=lambda: bool(received))
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(totals.items()))
        self.stdout.write(f"Stopped. Messages: {counts or 'none'}.")
