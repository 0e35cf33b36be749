"""Deleting a season or a series. The operator confirms by typing its id."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.base import Form
from config.admin.pages import actor, page, render_page
from leaderboard import deletion
from seasons.common.errors import Invalid
from seasons.models import Season, Series


class DeletionForm(Form):
    typed_id = forms.CharField(label="To confirm, type its id", widget=forms.TextInput({"autocomplete": "off"}))


@page(OPERATE)
def season(request: HttpRequest, season: Season) -> HttpResponse:
    return _delete(request, season, "season", "rankbook:seasons")


@page(OPERATE)
def series(request: HttpRequest, series_id: str) -> HttpResponse:
    return _delete(request, get_object_or_404(Series, slug=series_id), "series", "rankbook:series")


def _delete(request: HttpRequest, item: Season | Series, kind: str, afterwards: str) -> HttpResponse:
    form, obstacle = DeletionForm.from_request(request), deletion.obstacle(item)
    if not obstacle and form.is_valid():
        with form.showing_errors():
            if form.cleaned_data["typed_id"] != item.slug:
                raise Invalid(f"its id is {item.slug}. Nothing was deleted.", field="typed_id")
            deletion.delete(item, actor=actor(request), now=timezone.now())
            messages.success(request, f"The {kind} {item.slug} was deleted.")
            return redirect(afterwards)
    periods = len(deletion.seasons_of(item)) if isinstance(item, Series) else 0
    context = {"item": item, "periods": periods, "obstacle": obstacle, "form": form}
    return render_page(request, "delete", title := f"Delete the {kind}", button=title, dangerous=True, **context)
