"""The lists of past events, each with a filter: the audit trail, corrections and refused results."""

from typing import Any

from django import forms
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from config.admin.forms.base import FilterForm, TimeField, season_choice
from config.admin.pages import newest_first, page, render_page
from scores.models import Correction, Refusal
from seasons.models import AuditEvent, DeletedId

MINUTE_INPUT = forms.DateTimeInput({"type": "datetime-local"})


class Filter(FilterForm):
    LOOKUPS = {"player": "player_id"}

    season = season_choice()
    player = forms.CharField(required=False)


class AuditFilter(Filter):
    LOOKUPS = {**Filter.LOOKUPS, "since": "at__gte", "until": "at__lt"}

    actor = forms.CharField(required=False)
    action = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "ban, or season.edited"}))
    since = TimeField(label="From (UTC)", required=False, widget=MINUTE_INPUT)
    until = TimeField(label="Before (UTC)", required=False, widget=MINUTE_INPUT)

    def condition(self, name: str, value: object) -> Q:
        """An action matches from the start of any of its words, so `ban` finds correction.ban but not an unban."""
        if name == "action":
            return Q(action__istartswith=value) | Q(action__icontains=f".{value}") | Q(action__icontains=f"_{value}")
        return super().condition(name, value)


class RefusalFilter(Filter):
    LOOKUPS = {**Filter.LOOKUPS, "source": "source__startswith"}

    board_id = forms.CharField(label="Board", required=False)
    code = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "season_closed"}))
    source = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "kafka:topic"}))


def _listing(request: HttpRequest, template: str, title: str, form: Filter, rows: QuerySet[Any]) -> HttpResponse:
    listed = newest_first(request, form.narrow(rows).prefetch_related("season"))
    return render_page(request, template, title, form=form, page=listed)


@page()
def audit(request: HttpRequest) -> HttpResponse:
    deleted = DeletedId.objects.filter(season_pk=OuterRef("season_id")).values("slug")
    events = AuditEvent.objects.annotate(deleted_id=Subquery(deleted))
    return _listing(request, "audit", "Audit trail", AuditFilter(request.GET), events)


@page()
def corrections(request: HttpRequest) -> HttpResponse:
    return _listing(request, "corrections", "Corrections", Filter(request.GET), Correction.objects.all())


@page()
def refusals(request: HttpRequest) -> HttpResponse:
    return _listing(request, "refusals", "Refusals", RefusalFilter(request.GET), Refusal.objects.all())
