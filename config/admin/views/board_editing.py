"""Adding and editing one board of a season or a series."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.boards import BoardForm
from config.admin.pages import actor, page, render_page
from seasons import board_editing, definitions, locks, series
from seasons.common.errors import Invalid
from seasons.models import Season, Series


@page(OPERATE)
def season_board(request: HttpRequest, season: Season) -> HttpResponse:
    return _board_form(request, season, reverse("rankbook:season", args=[season.slug]))


@page(OPERATE)
def series_board(request: HttpRequest, series_id: str) -> HttpResponse:
    item = get_object_or_404(Series, slug=series_id)
    return _board_form(request, item, reverse("rankbook:edit_series", args=[series_id]))


def _board_form(request: HttpRequest, item: Season | Series, back: str) -> HttpResponse:
    key, season = request.GET.get("board_id", ""), item if isinstance(item, Season) else None
    if key and key not in item.board_rules.listed:
        raise Http404
    if not key and (obstacle := board_editing.why_no_new_board(item)):
        return render_page(request, "error", "New board", season=season, detail=obstacle)
    form = BoardForm.from_request(request, item=item, key=key)
    if form.is_valid():
        with form.applying(), locks.reporting_busy():
            _save(request, form, locks.for_changing(season) if season else series.locked(item.pk), timezone.now())
            return redirect(back)
    title = f"Edit the board {key}" if key else "New board"
    intro = "" if season else f"For the seasons of {item} that have not started."
    return render_page(request, "rules_form", title, form=form, season=season, intro=intro, cancel=back)


def _save(request: HttpRequest, form: BoardForm, item: Season | Series, now: datetime) -> None:
    form.check_against(item)
    key, rules, login = form.cleaned_data["board_id"], form.changed_rules(), actor(request)
    if not form.key and key in item.board_rules.listed:
        raise Invalid("this board is already listed. Edit it instead.", field="board_id")
    saved_in, consequences = list[str](), list[str]()
    if form.running and form.cleaned_data.get("apply_to_running"):
        period = locks.for_changing(form.running)
        own = rules if key in period.board_rules.listed else {**form.initial, **rules}
        saved_in, consequences = _store(period, key, own, login, now)
    changed, told = _store(item, key, rules, login, now)
    form.confirm([*told, *consequences])
    _report(request, item, key, [*changed, *saved_in], now)


def _store(
    item: Season | Series, key: str, rules: Mapping[str, Any], login: str, now: datetime
) -> tuple[list[str], list[str]]:
    """Give the item's id if it was changed, and what cannot be undone."""
    listed = board_editing.with_entry(item, key, rules)
    if listed == item.boards:
        return [], []
    told = [] if key in item.board_rules.listed else board_editing.consequences_of_adding(item, key)
    if isinstance(item, Season):
        definitions.edit(item, actor=login, now=now, boards=listed)
    else:
        series.edit(item, actor=login, now=now, boards=listed)
    return [item.slug], told


def _report(request: HttpRequest, item: Season | Series, key: str, saved_in: list[str], now: datetime) -> None:
    if not saved_in:
        messages.info(request, "Nothing was changed, so there was nothing to save.")
        return
    messages.success(request, f"The board {key} is saved in {' and '.join(saved_in)}.")
    if isinstance(item, Series) and (running := series.running(item, now)) and running.slug not in saved_in:
        messages.warning(request, f"The running season, {running}, stays as it was.")
