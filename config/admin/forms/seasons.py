"""The forms for a season and a series."""

from collections.abc import Mapping
from copy import copy
from datetime import datetime
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import QueryDict
from django.utils import timezone

from config.admin.forms.base import EditForm, TimeField
from seasons import definitions, series, tiers
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.models import Rules, Season, Series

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
TIER_LIMITS = {
    "max_rank": f"must be from 1 to {values.MAX_INTEGER:,}.",
    "top_percent": "must be above 0, and at most 100.",
    "score": f"must be at most {values.MAX_INTEGER:,} either way.",
}


class TierForm(forms.Form):
    name = forms.CharField(required=False, widget=forms.TextInput({"aria-label": "Tier name"}))
    max_rank = forms.IntegerField(required=False, widget=forms.NumberInput({"aria-label": "Up to rank", "min": 1}))
    top_percent = forms.FloatField(required=False, widget=forms.NumberInput({"aria-label": "Top %", "max": 100}))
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
            message = TIER_LIMITS.get(problem.field, problem.message)
            raise Invalid(message, field=f"Tier {number} {problem.field}") from None
        raise Invalid("give it a rank, a percentage or a score.", field=f"Tier {number}") from None
    return tier


class RulesForm(EditForm):
    """The rules of a season or series. A field that cannot change is disabled, so what is sent for it is ignored."""

    tiers_fixed = False

    def __init__(self, data: QueryDict | None, *, item: Season | Series) -> None:
        super().__init__(data)
        names = ("name", *Rules.FIXED, *(name for name in Rules.EDITABLE if name != "tiers"))
        self.fields |= forms.fields_for_model(type(item), names, labels=LABELS)
        self.initial = {name: getattr(item, MODEL_NAMES.get(name, name)) for name in self.fields if name != "shown"}
        self.initial["tiers"] = item.tiers
        self.item = item
        self.tier_rows = TierRows(self.data, prefix="tiers") if self.is_bound else _rows_of(item.tiers)
        if item.pk:
            self.disable("Fixed at creation.", "season_id", "series_id", *Rules.FIXED)

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names if name in self.fields]) for title, names in SECTIONS.items()]

    def disable(self, why: str, *names: str) -> None:
        for name in self.fields.keys() & names:
            self.fields[name].disabled, self.fields[name].help_text = True, why

    def clean(self) -> None:
        super().clean()
        if not self.tiers_fixed:
            with self.showing_errors():
                self.cleaned_data["tiers"] = self.sent_tiers()

    def sent_tiers(self) -> list[dict[str, Any]]:
        if not self.tier_rows.is_valid():
            raise Invalid("mend the marked rows.", field="Tiers")
        rows = [{k: v for k, v in row.cleaned_data.items() if v not in (None, "")} for row in self.tier_rows]
        return tiers.clean([_tier(*row) for row in enumerate(filter(None, rows), 1)])

    def take_current(self, name: str, value: Any) -> None:
        super().take_current(name, value)
        if name == "tiers":
            self.tier_rows = _rows_of(value)

    def model_fields(self) -> dict[str, Any]:
        """An edit saves only the changed fields, because the form would drop a time's microseconds."""
        names = self.cleaned_data.keys() & ([*self.changed_data, "tiers"] if self.item.pk else self.initial)
        return {MODEL_NAMES.get(name, name): self.cleaned_data[name] for name in self.initial if name in names}


def _rows_of(stored: list[dict[str, Any]]) -> "forms.BaseFormSet[TierForm]":
    return TierRows(initial=stored, prefix="tiers")


class SeasonForm(RulesForm):
    season_id = forms.CharField(help_text="Letters, digits, hyphens and underscores. It is part of every URL.")
    starts_at = TimeField(label="Starts (UTC)", required=False, help_text="Empty: it is open at once.")
    ends_at = TimeField(label="Ends (UTC)", required=False, help_text="Empty: it runs until an operator closes it.")
    next_season_id = forms.CharField(required=False, help_text="A season or a series, to forward late results to.")

    def __init__(self, data: QueryDict | None, *, item: Season) -> None:
        super().__init__(data, item=item)
        self.settled = definitions.settled_fields(item) if item.pk else {}
        self.tiers_fixed = "tiers" in self.settled
        for name, why in self.settled.items():
            self.disable(why, name.replace("next_slug", "next_season_id"))
        if item.series_id:
            self.disable("Set by the series.", "starts_at", "ends_at", "next_season_id")
        if item.pk and (final := item.finals.order_by("revision").first()):
            lowest, highest = definitions.range_at(item, final.created_at)
            self.initial.update(tiers=final.tiers, min_score=lowest, max_score=highest)

    def clean_ends_at(self) -> datetime | None:
        """A mistake in the date would close the season for good, with no confirmation."""
        end: datetime | None = self.cleaned_data["ends_at"]
        if end and "ends_at" in self.changed_data and end <= timezone.now():
            raise forms.ValidationError("That time has passed. To end a season now, use Close season on its page.")
        return end

    def clean(self) -> None:
        super().clean()
        with self.showing_errors():
            self.refuse_settled_edits()

    def check_against(self, locked: Season) -> None:
        """Repeat the checks that depend on the row, which may have changed since the view read it."""
        current = SeasonForm(self._sent(), item=locked)
        self.check_unchanged(current.facts())
        current.refuse_settled_edits()

    def refuse_settled_edits(self) -> None:
        """A browser sends no disabled field. So a new value for one was typed before the season moved on."""
        lost = [f"{why} {edit}" for name, why in self.settled.items() if (edit := self._lost_edit(name))]
        if lost:
            raise Problem("too_late", f"Nothing was saved. {' '.join(lost)} Save again to keep your other changes.")

    def _lost_edit(self, name: str) -> str:
        if name == "tiers":
            changed = "tiers-TOTAL_FORMS" in self.data and self.sent_tiers() != self.initial["tiers"]
            return "Its tiers can no longer be changed." if changed else ""
        field = self[name.replace("next_slug", "next_season_id")]
        enabled = copy(field.field)
        enabled.disabled = False
        if field.name in self.data and enabled.has_changed(field.initial, field.data):
            return f"“{field.label}” can no longer be changed to {field.data or 'empty'}."
        return ""


class SeriesForm(RulesForm):
    series_id = forms.CharField(help_text="Each season is named after it and the day that it starts.")
    cron = forms.CharField(
        label="A new season starts", help_text="daily, weekly, monthly, or a cron line: 0 18 * * 5 is Fridays at 18:00."
    )
    timezone = forms.CharField(label="Time zone", widget=forms.TextInput({"list": "zones"}))
    active = forms.BooleanField(
        required=False, help_text="An active series opens its current season at once. Any other makes no new seasons."
    )

    def __init__(self, data: QueryDict | None, *, item: Series) -> None:
        super().__init__(data, item=item)
        self.running = series.running(item, timezone.now()) if item.pk else None
        if self.running:
            self.fields["apply_to_running"] = forms.BooleanField(
                required=False,
                label=f"Apply these changes to the running season, {self.running}, too",
                help_text="Its start and end stay as they are.",
            )

    def facts(self) -> Mapping[str, object]:
        """Which season is running decides the outcome only if the edit is to reach it."""
        matters = not self.is_bound or "apply_to_running" in self.data
        return {**super().facts(), **({"The running season": self.running} if matters else {})}

    def check_against(self, locked: Series) -> None:
        self.check_unchanged(SeriesForm(self._sent(), item=locked).facts())

    @property
    def zones(self) -> list[str]:
        return sorted(available_timezones())
