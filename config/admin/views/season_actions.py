"""Closing, cancelling, finalizing, rebuilding and checking a season. Each first says what will happen."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from django.contrib import messages
from django.core.cache import cache
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from config.access.roles import OPERATE
from config.admin import pending_work
from config.admin.forms.base import CheckedForm, OnceForm
from config.admin.pages import actor, page, render_page
from leaderboard import closing, tasks
from leaderboard.index.errors import IndexFailure
from leaderboard.publishing import current_version
from scores.corrections import batches
from seasons import audit, consequences, lifecycle, locks
from seasons.common.errors import Problem
from seasons.models import Season

PREVIEWED = ("close", "cancel")  # Their pages list what a rolled-back run did.


class ActionForm(OnceForm, CheckedForm):
    pass


def _confirm(request: HttpRequest, season: Season, name: str, title: str, act: Callable[[], object]) -> HttpResponse:
    """Show the confirmation page of the action `name`, and call `act` when that page is posted."""
    form, now = ActionForm.from_request(request), timezone.now()
    explains_itself = name == "cancel" and not season.cancelled  # Its refusal gives the reason.
    if name not in lifecycle.allowed_actions(season, now) and not explains_itself:  # A second click also ends here.
        state = "cancelled" if season.cancelled else season.state
        messages.info(request, f"The season is {state}, so there is nothing more to {name}.")
        return redirect("rankbook:season", season.slug)
    try:
        with locks.reporting_busy():
            if form.is_valid() and _carry_out(form, season, name, act, now):
                return redirect("rankbook:season", season.slug)
            if name in PREVIEWED and not form.consequences:
                form.consequences = consequences.preview(act, season.slug, now)
    except (IndexFailure, BrokerError):
        messages.error(request, "Redis does not answer, so nothing was started. Try again when it is back.")
    except Problem as problem:
        messages.error(request, problem.detail)
    else:
        context = {"second_approver": batches.second_approver(), **pending_work.counts(season=season)}
        context["awaited"] = lifecycle.awaited_period(season)
        return render_page(request, f"season_actions/{name}", title, season=season, form=form, **context)
    return redirect("rankbook:season", season.slug)


def _carry_out(form: ActionForm, season: Season, name: str, act: Callable[[], object], now: datetime) -> bool:
    """False if the form asks again, as the action would now do something else than its page said."""
    if name not in PREVIEWED or not form.data.get("shown"):
        act()
        return True
    with form.applying():
        form.confirm(consequences.carry_out(act, season.slug, now))
        return True
    return False


@page(OPERATE)
def close(request: HttpRequest, season: Season) -> HttpResponse:
    """Cancelling shares this address."""
    if "cancel" in request.GET:
        act = partial(closing.cancel, season, actor=actor(request), now=timezone.now())
        return _confirm(request, season, "cancel", "Cancel the season", act)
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
