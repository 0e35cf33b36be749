"""The sizes of a series' divisions, period by period."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from config.admin import league_sizes
from config.admin.pages import newest_first, page, render_page
from seasons.models import Series


@page()
def divisions(request: HttpRequest, series_id: str) -> HttpResponse:
    series = get_object_or_404(Series, slug=series_id)
    listed = newest_first(request, series.seasons.filter(cancelled=False).exclude(league=None))
    periods = [league_sizes.of(period) for period in listed.rows]
    names = list(dict.fromkeys(name for period in periods for name in period.seated))
    return render_page(request, "divisions", "Divisions", series=series, page=listed, periods=periods, names=names)
