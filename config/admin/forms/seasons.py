"""The forms for a season and a series."""

from datetime import datetime
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import QueryDict
from django.utils import timezone

from config.admin.forms.base import EditForm, TimeField
from seasons import tiers
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.models import Rules, Season, Series, State

LABELS = {
    "order": "Order",
    "policy": "A player's score is the",
    "ties": "Equal scores",
    "min_score": "Lowest score",
    "max_score": "Highest score",
    "grace_seconds": "Grace period, in seconds",
    "late_policy": "Late results",
    "finalize": "Make the final",
}
SECTIONS = {
    "Name": ("season_id", "series_id", "name", "public"),
    "Schedule": ("starts_at", "ends_at", "cron", "timezone", "active"),
    "Scoring": (*Rules.FIXED, "min_score", "max_score"),
    "Closing": ("grace_seconds", "finalize", "late_policy", "next_season_id"),
}
MODEL_NAMES = {"season_id": "slug", "series_id": "slug", "next_season_id": "next_slug"}


class TierForm(forms.Form):
    name = forms.CharField(required=False, widget=forms.TextInput({"aria-label": "Tier name"}))
    max_rank = forms.IntegerField(required=False, min_value=1, widget=forms.NumberInput({"aria-label": "Up to rank"}))
    top_percent = forms.FloatField(required=False, max_value=100, widget=forms.NumberInput({"aria-label": "Top %"}))
    score = forms.IntegerField(required=False, widget=forms.NumberInput({"aria-label": "Score needed"}))


TierRows = forms.formset_factory(TierForm, max_num=tiers.MAX_TIERS, absolute_max=2 * tiers.MAX_TIERS)


def _tier(number: int, row: dict[str, Any]) -> dict[str, Any]:
    """Check one row by itself, so that an error can name the row."""
    tier = {"name": "", **row}
    if "top_percent" in tier and tier["top_percent"].is_integer():
        tier["top_percent"] = int(tier["top_percent"])
    try:
        tiers.check(values.convert(tier, tiers.Tier))
    except Invalid as problem:
        if problem.field:
            raise Invalid(problem.message, field=f"Tier {number} {problem.field}") from None
        raise Invalid("give it a rank, a percentage or a score.", field=f"Tier {number}") from None
    return tier


class RulesForm(EditForm):
    """The rules of a season or series. A field that cannot change is disabled, so what is sent for it is ignored."""

    def __init__(self, data: QueryDict | None, *, item: Season | Series) -> None:
        super().__init__(data)
        names = ("name", *Rules.FIXED, *(name for name in Rules.EDITABLE if name != "tiers"))
        self.fields |= forms.fields_for_model(type(item), names, labels=LABELS)
        self.initial = {name: getattr(item, MODEL_NAMES.get(name, name)) for name in self.fields if name != "shown"}
        self.initial["tiers"] = item.tiers
        self.item = item
        self.tier_rows = TierRows(data, initial=item.tiers, prefix="tiers")
        if item.pk:
            self.disable("Fixed at creation.", "season_id", "series_id", *Rules.FIXED)

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names if name in self.fields]) for title, names in SECTIONS.items()]

    def disable(self, why: str, *names: str) -> None:
        for name in self.fields.keys() & names:
            self.fields[name].disabled, self.fields[name].help_text = True, why

    def clean(self) -> None:
        super().clean()
        if not self.tier_rows.is_valid():
            raise forms.ValidationError("Tiers: mend the marked rows.")
        rows = [{k: v for k, v in row.cleaned_data.items() if v not in (None, "")} for row in self.tier_rows]
        with self.showing_errors():
            self.cleaned_data["tiers"] = tiers.clean([_tier(*row) for row in enumerate(filter(None, rows), 1)])

    def model_fields(self) -> dict[str, Any]:
        """An edit saves only the changed fields, because the form would drop a time's microseconds."""
        names = [*self.changed_data, "tiers"] if self.item.pk else self.cleaned_data
        return {MODEL_NAMES.get(name, name): self.cleaned_data[name] for name in names if name != "shown"}


class SeasonForm(RulesForm):
    season_id = forms.CharField(help_text="Letters, digits, hyphens and underscores. It is part of every URL.")
    starts_at = TimeField(label="Starts (UTC)", required=False, help_text="Empty: it is open at once.")
    ends_at = TimeField(label="Ends (UTC)", required=False, help_text="Empty: it runs until an operator closes it.")
    next_season_id = forms.CharField(required=False, help_text="Needed only to forward late results.")

    def __init__(self, data: QueryDict | None, *, item: Season) -> None:
        super().__init__(data, item=item)
        if item.pk and item.state != State.SCHEDULED:
            self.disable("The season has opened.", "starts_at")
        if item.cutoff_at:
            self.disable("The season has closed.", "ends_at")
        if item.series_id:
            self.disable("Set by the series.", "starts_at", "ends_at", "next_season_id")

    def clean_ends_at(self) -> datetime | None:
        """A mistake in the date would close the season for good, with no confirmation."""
        end: datetime | None = self.cleaned_data["ends_at"]
        if end and "ends_at" in self.changed_data and end <= timezone.now():
            raise forms.ValidationError("That time has passed. To end a season now, use Close season on its page.")
        return end


class SeriesForm(RulesForm):
    series_id = forms.CharField(help_text="Each season is named after it and the day that it starts.")
    cron = forms.CharField(
        label="A new season starts", help_text="daily, weekly, monthly, or a cron line: 0 18 * * 5 is Fridays at 18:00."
    )
    timezone = forms.CharField(label="Time zone", widget=forms.TextInput({"list": "zones"}))
    active = forms.BooleanField(required=False, help_text="A series that is not active makes no more seasons.")

    @property
    def zones(self) -> list[str]:
        return sorted(available_timezones())
