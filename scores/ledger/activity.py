"""A season's newest entries, and the rate at which they arrive. Neither costs more as the ledger grows."""

from datetime import datetime, timedelta

from scores.models import Entry
from seasons import epochs
from seasons.models import Season

WINDOW = timedelta(minutes=1)
SAMPLE = 5000


def latest(season: Season, limit: int) -> list[Entry]:
    return list(Entry.objects.filter(season=season).order_by("-epoch", "-id")[:limit])


def rate(season: Season, now: datetime) -> float:
    """Entries a second over the last minute or, in a busy season, over the newest few thousand."""
    since = now - WINDOW
    recent = Entry.objects.filter(season=season, epoch__gt=epochs.version_at(season, since)).order_by("-epoch", "-id")
    times = [at for at in recent.values_list("recorded_at", flat=True)[:SAMPLE] if at > since]
    span = now - min(times) if len(times) == SAMPLE else WINDOW
    return len(times) / max(span.total_seconds(), 0.01)
