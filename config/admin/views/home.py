"""Home, and the list of seasons."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from config.admin import pending_work, season_health
from config.admin.pages import actor, newest_first, page, render_page
from seasons.models import Season, State

SHOWN = 4
LIVE_SHOWN = 40


@page()
def home(request: HttpRequest) -> HttpResponse:
    live = Season.objects.exclude(state=State.FINAL).order_by("state", "-id")[:LIVE_SHOWN]
    ended = Season.objects.filter(state=State.FINAL).order_by("-cutoff_at")[:SHOWN]
    seasons, warning = season_health.read_all([*live, *ended], timezone.now())
    queues = {
        "disputes": pending_work.disputes(),
        "approvals": pending_work.approvals().exclude(requested_by=actor(request)),
        "held": pending_work.held(),
        "failed": pending_work.failed_checks(),
    }
    oldest = {name: list(rows.prefetch_related("season").order_by("pk")[:SHOWN]) for name, rows in queues.items()}
    deliveries = pending_work.failing_deliveries()
    counts = {name: pending_work.capped_count(rows) for name, rows in {**queues, "deliveries": deliveries}.items()}
    inbox = {**oldest, "to_finalize": pending_work.seasons_to_finalize()[:SHOWN], "deliveries": deliveries[:SHOWN]}
    idle = not any(inbox.values())
    return render_page(request, "home", "Home", seasons=seasons, warning=warning, counts=counts, idle=idle, **inbox)


@page()
def seasons(request: HttpRequest) -> HttpResponse:
    state, series = request.GET.get("state"), request.GET.get("series", "")
    rows = Season.objects.filter(state=state) if state in State.values else Season.objects.all()
    listed = newest_first(request, rows.filter(series__slug=series) if series.isprintable() and series else rows)
    found, warning = season_health.read_all(listed.rows, timezone.now())
    return render_page(request, "seasons", "Seasons", seasons=found, page=listed, warning=warning, states=State.values)
