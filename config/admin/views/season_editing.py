"""Creating and editing seasons and series."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.seasons import SeasonForm, SeriesForm
from config.admin.pages import actor, newest_first, page, render_page
from seasons import definitions, series
from seasons.models import Season, Series, State


@page(OPERATE)
def season_form(request: HttpRequest, season: Season | None = None) -> HttpResponse:
    form = SeasonForm.from_request(request, item=season or Season())
    if form.is_valid():
        with form.showing_errors():
            fields = {"actor": actor(request), "now": timezone.now(), **form.model_fields()}
            saved = definitions.edit(season, **fields) if season else definitions.create(**fields)
            messages.success(request, "The season is saved.")
            return redirect("rankbook:season", saved.slug)
    if season:
        return render_page(request, "rules_form", "Edit the season", form=form, season=season)
    return render_page(request, "rules_form", "New season", form=form, cancel=reverse("rankbook:home"))


@page()
def series_list(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, Series.objects.all())
    running = {season.series_id: season for season in Season.objects.filter(series__in=listed.rows, state=State.OPEN)}
    return render_page(request, "series", "Series", page=listed, running=running)


@page(OPERATE)
def series_form(request: HttpRequest, series_id: str = "") -> HttpResponse:
    item = get_object_or_404(Series, slug=series_id) if series_id else Series(cron="weekly")
    form = SeriesForm.from_request(request, item=item)
    if form.is_valid():
        with form.showing_errors():
            fields = {"actor": actor(request), "now": timezone.now(), **form.model_fields()}
            saved = series.edit(item, **fields) if item.pk else series.create(**fields)
            messages.success(request, f"The series {saved.slug} is saved.")
            return redirect("rankbook:series")
    return render_page(request, "rules_form", "Edit the series" if item.pk else "New series", form=form, is_series=True)
