"""What the lists of disputes, approvals and held results share."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from config.admin.pages import newest_first
from seasons.common import values
from seasons.models import Season


def queue(request: HttpRequest, rows: QuerySet[Any], states: Sequence[str]) -> dict[str, Any]:
    """A page of the rows in the state asked for, or else the first, and of one season if that is asked for."""
    state = request.GET["state"] if request.GET.get("state") in states else states[0]
    slug = values.text(request.GET.get("season", ""), "season", 64)
    season = get_object_or_404(Season, slug=slug) if slug else None
    rows = rows.filter(season=season) if season else rows
    listed = newest_first(request, rows.filter(state=state).prefetch_related("season"))
    return {"page": listed, "state": state, "states": states, "season": season}
