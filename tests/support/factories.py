from datetime import UTC, datetime, timedelta

import factory

NOON = datetime(2025, 6, 1, 12, tzinfo=UTC)


def at(minutes):
    """So many minutes after a noon in the past."""
    return (NOON + timedelta(minutes=minutes)).isoformat().replace("+00:00", "Z")


def from_now(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


class ResultFactory(factory.DictFactory):
    """A result as a match server sends it."""

    event_id = factory.Sequence(lambda n: f"match-{n}")
    player_id = factory.Sequence(lambda n: f"player-{n}")
    score = factory.Sequence(lambda n: n * 37 % 1000)
    finished_at = factory.Sequence(lambda n: at(n % 600))
