"""The audit trail and the event outbox. Write to both inside the transaction of the change that they describe."""

from seasons.models import AuditEvent, Event, Season

SYSTEM = "rankbook"
EVENT_KINDS = ("season.closing", "season.finalized", "season.amended", "correction.applied")


def record(action: str, /, *, actor: str, season: Season | None = None, player_id: str = "", **details: object) -> None:
    AuditEvent.objects.create(action=action, actor=actor, season=season, player_id=player_id, details=details)


def announce(kind: str, season: Season, /, **payload: object) -> None:
    event(kind, season, **payload).save()


def event(kind: str, season: Season, /, **payload: object) -> Event:
    """An announcement that is not saved yet, so that many can be stored with one statement."""
    return Event(kind=kind, payload={"season_id": season.slug, **payload})
