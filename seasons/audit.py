"""The audit trail and the event outbox. Call both inside the transaction of the change that they tell of."""

from seasons.models import AuditEvent, Event, Season

SYSTEM = "rankbook"
EVENT_KINDS = ("season.closing", "season.finalized", "season.amended", "correction.applied")


def record(action: str, /, *, actor: str, season: Season | None = None, player_id: str = "", **details: object) -> None:
    batch = Batch()
    batch.record(action, actor=actor, season=season, player_id=player_id, **details)
    batch.write()


def announce(kind: str, season: Season, /, **payload: object) -> None:
    batch = Batch()
    batch.announce(kind, season, **payload)
    batch.write()


class Batch:
    """Gathers records and announcements, and stores any number of them with two statements."""

    def __init__(self) -> None:
        self.records: list[AuditEvent] = []
        self.events: list[Event] = []

    def record(
        self, action: str, /, *, actor: str, season: Season | None = None, player_id: str = "", **details: object
    ) -> None:
        self.records.append(AuditEvent(action=action, actor=actor, season=season, player_id=player_id, details=details))

    def announce(self, kind: str, season: Season, /, **payload: object) -> None:
        self.events.append(Event(kind=kind, payload={"season_id": season.slug, **payload}))

    def write(self) -> None:
        AuditEvent.objects.bulk_create(self.records)
        Event.objects.bulk_create(self.events)
