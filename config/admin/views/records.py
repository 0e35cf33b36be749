"""The records, filtered: the audit trail, corrections and refusals."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from config.admin.forms.base import Form, TimeField, season_choice
from config.admin.pages import newest_first, page, show
from scores.models import Correction, Refusal
from seasons.models import AuditEvent

MINUTE = forms.DateTimeInput({"type": "datetime-local"})


class Filter(Form):
    """`LOOKUPS` has the lookup for each field that is not simply matched."""

    LOOKUPS = {"player": "player_id"}

    season = season_choice()
    player = forms.CharField(required=False)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if not self.is_valid():
            return rows.none()
        given = {self.LOOKUPS.get(name, name): value for name, value in self.cleaned_data.items() if value}
        return rows.filter(**given).prefetch_related("season")


class AuditFilter(Filter):
    LOOKUPS = {**Filter.LOOKUPS, "action": "action__startswith", "since": "at__gte", "until": "at__lt"}

    actor = forms.CharField(required=False)
    action = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "correction.ban"}))
    since = TimeField(label="From (UTC)", required=False, widget=MINUTE)
    until = TimeField(label="Before (UTC)", required=False, widget=MINUTE)


class RefusalFilter(Filter):
    LOOKUPS = {**Filter.LOOKUPS, "source": "source__startswith"}

    code = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "season_closed"}))
    source = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "kafka:topic"}))


def _listing(request: HttpRequest, template: str, title: str, form: Filter, rows: QuerySet[Any]) -> HttpResponse:
    return show(request, template, title, form=form, page=newest_first(request, form.narrow(rows)))


@page()
def audit(request: HttpRequest) -> HttpResponse:
    return _listing(request, "audit", "Audit trail", AuditFilter(request.GET), AuditEvent.objects.all())


@page()
def corrections(request: HttpRequest) -> HttpResponse:
    return _listing(request, "corrections", "Corrections", Filter(request.GET), Correction.objects.all())


@page()
def refusals(request: HttpRequest) -> HttpResponse:
    return _listing(request, "refusals", "Refusals", RefusalFilter(request.GET), Refusal.objects.all())
