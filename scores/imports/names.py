"""The display names that an import stores."""

from collections.abc import Collection, Sequence

from scores import validation
from scores.imports.external_sort import Staged
from scores.models import Profile
from scores.players import profiles
from seasons.models import AuditEvent


def store(rows: Sequence[Staged], recorded: Collection[tuple[str, str]]) -> None:
    """A repeated row sets a name only if the player never had a profile, so that it undoes no later change."""
    repeated = {row.player_id for row in rows if (row.key, row.event_id) in recorded}
    erased = AuditEvent.objects.filter(action="profile.erased", player_id__in=repeated)
    had_profile = {
        *Profile.objects.filter(pk__in=repeated).values_list("pk", flat=True),
        *erased.values_list("player_id", flat=True),
    }
    names = {
        row.player_id: row.display_name
        for row in rows
        if row.player_id not in had_profile or (row.key, row.event_id) not in recorded
    }
    if names:
        profiles.upsert([validation.ProfileChange(player, {"display_name": name}) for player, name in names.items()])
