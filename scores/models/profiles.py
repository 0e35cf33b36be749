from django.db import models
from django.db.models import Q


class Profile(models.Model):
    """Kept out of the ledger, the index and the finals, so that it can be erased."""

    player_id = models.TextField(primary_key=True, db_collation="C")
    display_name = models.TextField(null=True)
    avatar_url = models.TextField(null=True)
    region = models.TextField(null=True, db_collation="C")
    # True from a change of region until the live seasons have been checked for standings that lack one.
    region_pending = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(name="profile_region_pending", fields=["player_id"], condition=Q(region_pending=True)),
        ]

    def __str__(self) -> str:
        return self.player_id
