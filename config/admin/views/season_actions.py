"""Closing, finalizing, rebuilding and checking a season. Each first says what will happen."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.core.cache import cache
from django.db import OperationalError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from psycopg.errors import LockNotAvailable

from config.access.roles import OPERATE
from config.admin import pending_work
from config.admin.forms.base import OnceForm
from config.admin.pages import actor, page, render_page
from leaderboard import tasks
from leaderboard.index.errors import IndexFailure
from leaderboard.publishing import current_version
from scores.corrections import batches
from seasons import audit, lifecycle
from seasons.common.errors import Problem
from seasons.models import Season


def _confirm(request: HttpRequest, season: Season, name: str, title: str, act: Callable[[], object]) -> HttpResponse:
    """Show the confirmation page of the action `name`, and call `act` when that page is posted."""
    form = OnceForm.from_request(request)
    if name not in lifecycle.allowed_actions(season, timezone.now()):  # A second click also ends here.
        messages.info(request, f"The season is {season.state}, so there is nothing more to {name}.")
    elif form.is_valid():
        try:
            act()
        except (IndexFailure, BrokerError):
            messages.error(request, "Redis does not answer, so nothing was started. Try again when it is back.")
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable):
                raise
            messages.error(request, "The season is busy with a long write, so nothing was changed. Try again.")
        except Problem as problem:
            messages.error(request, problem.detail)
    else:
        context = {"second_approver": batches.second_approver(), **pending_work.counts(season=season)}
        return render_page(request, f"season_actions/{name}", title, season=season, form=form, **context)
    return redirect("rankbook:season", season.slug)


@page(OPERATE)
def close(request: HttpRequest, season: Season) -> HttpResponse:
    act = partial(lifecycle.close, season, actor=actor(request), now=timezone.now())
    return _confirm(request, season, "close", "Close the season", act)


@page(OPERATE)
def finalize(request: HttpRequest, season: Season) -> HttpResponse:
    act = partial(lifecycle.request_final, season, actor=actor(request))
    return _confirm(request, season, "finalize", "Finalize the season", act)


@page(OPERATE)
def rebuild(request: HttpRequest, season: Season) -> HttpResponse:
    act = partial(current_version.request_rebuild, season, reason="An operator asked for it.", actor=actor(request))
    return _confirm(request, season, "rebuild", "Rebuild the index", act)


@page(OPERATE)
def verify(request: HttpRequest, season: Season) -> HttpResponse:
    @transaction.atomic
    def act() -> None:
        # The token makes a second click harmless. `add` gives None if Redis is down.
        if cache.add(f"verify-asked.1:{request.POST['token']}", True, 3600) is not False:
            audit.record("season.check_requested", actor=actor(request), season=season)
            tasks.verify_season.delay(season.pk)
        messages.success(request, "A worker will run the checks. Their results appear on this page.")

    return _confirm(request, season, "verify", "Run the checks", act)
