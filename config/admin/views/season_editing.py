"""Creating and editing seasons and series."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.scoring import LABELS
from config.admin.forms.seasons import SeasonForm, SeriesForm
from config.admin.pages import actor, newest_first, page, render_page
from seasons import board_editing, consequences, definitions, locks, rule_warnings, series
from seasons.boards import MAIN
from seasons.leagues import League
from seasons.models import Season, Series, State


@page(OPERATE)
def season_form(request: HttpRequest, season: Season | None = None) -> HttpResponse:
    form = SeasonForm.from_request(request, item=season or Season())
    if form.is_valid():
        with form.applying(), locks.reporting_busy():
            fields, now = form.model_fields(), timezone.now()
            if season:
                form.check_against(locks.for_changing(season))
            save = partial(definitions.edit, season) if season else definitions.create
            slug = season.slug if season else fields["slug"]
            form.confirm(consequences.carry_out(partial(save, actor=actor(request), now=now, **fields), slug, now))
            _report(request, "The season is saved.", season, fields)
            return redirect("rankbook:season", slug)
    if season:
        boards = _board_list(season, reverse("rankbook:season_board", args=[season.slug]))
        return render_page(request, "rules_form", "Edit the season", form=form, season=season, **boards)
    return render_page(request, "rules_form", "New season", form=form, cancel=reverse("rankbook:home"))


def _board_list(item: Season | Series, board_form: str) -> dict[str, Any]:
    if item.boards is None:
        return {}
    obstacle = board_editing.why_no_new_board(item)
    return {"board_form": board_form, "entries": item.board_rules.entries, "no_new_board": obstacle}


def _report(request: HttpRequest, saved: str, old: Season | Series | None, fields: dict[str, Any]) -> None:
    if old and all(getattr(old, field) == value for field, value in fields.items()):
        messages.info(request, "Nothing was changed, so there was nothing to save.")
    else:
        messages.success(request, saved)


@page()
def series_list(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, Series.objects.all())
    periods = Season.objects.filter(series__in=listed.rows, cutoff_at=None)
    running = {season.series_id: season for season in periods if season.state == State.OPEN}
    scheduled = {season.series_id: season for season in periods if season.state == State.SCHEDULED}
    return render_page(request, "series", "Series", page=listed, running=running, scheduled=scheduled)


@page(OPERATE)
def series_form(request: HttpRequest, series_id: str = "") -> HttpResponse:
    item = get_object_or_404(Series, slug=series_id) if series_id else Series(cron="weekly")
    form = SeriesForm.from_request(request, item=item)
    if form.is_valid():
        with form.applying(), locks.reporting_busy():
            fields, now = form.model_fields(), timezone.now()
            if item.pk:
                saved = _edit_series(form, item, actor(request), now)
            else:
                saved = series.create(actor=actor(request), now=now, **fields)
            _report(request, f"The series {saved} is saved.", item if item.pk else None, fields)
            changed = [field for field in fields if getattr(item, field) != getattr(saved, field)]
            for warning in [*rule_warnings.of(saved), *_left_as_it_was(saved, changed, now)]:
                messages.warning(request, warning)
            return redirect("rankbook:series")
    boards = _board_list(item, reverse("rankbook:series_board", args=[item.slug])) if item.pk else {}
    title = "Edit the series" if item.pk else "New series"
    return render_page(request, "rules_form", title, form=form, is_series=True, **boards)


def _edit_series(form: SeriesForm, item: Series, login: str, now: datetime) -> Series:
    form.check_against(series.locked(item.pk))
    also = bool(form.cleaned_data.get("apply_to_running"))
    save = partial(series.edit, item, actor=login, now=now, apply_to_running=also, **form.model_fields())
    opting_in = [board_editing.SERIES_OPTS_IN] if "has_boards" in form.changed_data else []
    form.confirm([*consequences.carry_out(save, item.slug, now), *opting_in, *_league_change(item, form)])
    return Series.objects.get(pk=item.pk)


def _league_change(item: Series, form: SeriesForm) -> Iterator[str]:
    old, new = (League(stored).divisions if stored else {} for stored in (item.league, form.cleaned_data["league"]))
    if old and not new:
        yield "The seasons that have not started have no league, so nobody's move is applied in them."
    elif new and not old:
        yield "The league begins with the next season. Its finals' CSV files have more columns."
    if added := [name for name in new if name not in old]:
        yield f"While the series has a league, these divisions cannot be removed or renamed: {', '.join(added)}."
    if old and new and list(new)[: len(old)] != list(old):
        yield f"From the lowest up, the order becomes {', '.join(new)}. The running season's moves keep its own order."


def _left_as_it_was(saved: Series, changed: list[str], now: datetime) -> Iterator[str]:
    """The periods that an edit did not reach."""
    if (period := series.running(saved, now)) and (kept := series.differences(period, saved, changed)):
        labels = ", ".join(f"“{LABELS.get(field, field.capitalize())}”" for field in kept)
        settled = kept.keys() & {"boards", "league", *board_editing.settled_rules(period, MAIN)}
        advice = "" if settled else " Edit that season to change it too."
        yield f"The running season, {period}, keeps its old {labels}.{advice}"
    if "active" in changed and not saved.active:
        for waiting in saved.seasons.filter(state=State.SCHEDULED):
            yield f"{waiting} is already scheduled, and still opens unless you cancel it."
