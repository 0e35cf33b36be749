"""The forms for a season and a series."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import QueryDict
from django.utils import timezone

from config.admin.forms import leagues
from config.admin.forms.base import TimeField
from config.admin.forms.scoring import LABELS, ScoringForm
from seasons import board_editing, definitions, series
from seasons.boards import MAIN
from seasons.models import Rules, Season, Series

MODEL_NAMES = {"season_id": "slug", "series_id": "slug", "next_season_id": "next_slug"}


class RulesForm(leagues.LeagueForm):
    """The rules of a season or series, which are also those of its board `main`."""

    SECTIONS = {
        "Name": ("season_id", "series_id", "name", "public", "has_boards", "test"),
        "Schedule": ("starts_at", "ends_at", "cron", "timezone", "active"),
        **ScoringForm.SECTIONS,
        "League": leagues.FIELDS,
        "Closing": ("grace_seconds", "finalize", "late_policy", "next_season_id"),
    }

    has_boards = forms.BooleanField(
        label="Has several boards",
        required=False,
        help_text="Such as one for each track. Add them after saving. A season cannot be given this later.",
    )

    def __init__(self, data: QueryDict | None, *, item: Season | Series) -> None:
        super().__init__(data)
        editable = (name for name in Rules.EDITABLE if name not in ("tiers", *self.fields))
        names = ("name", "test", *Rules.FIXED, *editable)
        self.fields |= forms.fields_for_model(type(item), names, labels=LABELS)
        own = [name for name in (*self.fields, "tiers") if name not in ("shown", "has_boards", *leagues.FIELDS)]
        initial = {name: getattr(item, MODEL_NAMES.get(name, name)) for name in own}
        initial |= {**self.league_initial(item.league), "has_boards": item.boards is not None}
        if item.boards is None:
            del self.fields["league_board"], initial["league_board"]
        self.start_from(initial)
        self.item = item
        if item.pk:
            self.disable("Fixed at creation.", "season_id", "series_id", "test", *Rules.FIXED)

    def model_fields(self) -> dict[str, Any]:
        """An edit saves only the changed fields, because the form would drop a time's microseconds."""
        sent = self.cleaned_data
        names = sent.keys() & ([*self.changed_data, "tiers"] if self.item.pk else self.initial)
        fields = {MODEL_NAMES.get(name, name): sent[name] for name in self.initial if name in names - {*leagues.FIELDS}}
        if names & {*leagues.FIELDS}:
            fields["league"] = sent["league"]
        if fields.pop("has_boards", False):
            fields["boards"] = []
        return fields


class SeasonForm(RulesForm):
    season_id = forms.CharField(help_text="Letters, digits, hyphens and underscores. It is part of every URL.")
    starts_at = TimeField(label="Starts (UTC)", required=False, help_text="Empty: it is open at once.")
    ends_at = TimeField(label="Ends (UTC)", required=False, help_text="Empty: it runs until an operator closes it.")
    next_season_id = forms.CharField(required=False, help_text="A season or a series, to forward late results to.")

    def __init__(self, data: QueryDict | None, *, item: Season) -> None:
        super().__init__(data, item=item)
        if item.pk:
            self.disable("Fixed at creation.", "has_boards")
            settled = board_editing.settled_rules(item, MAIN) | definitions.settled_fields(item)
            if not item.series_id and (why := board_editing.why_league_is_settled(item)):
                settled |= dict.fromkeys(self.fields.keys() & leagues.FIELDS, why)
            self.settle({name.replace("next_slug", "next_season_id"): why for name, why in settled.items()})
        if item.series_id:
            self.disable("Set by the series.", "starts_at", "ends_at", "next_season_id", *leagues.FIELDS)
        if item.pk and (final := item.finals.order_by("revision").first()):
            lowest, highest = definitions.range_at(item, final.created_at)
            self.initial.update(tiers=final.tiers, min_score=lowest, max_score=highest)

    def clean_ends_at(self) -> datetime | None:
        """A mistake in the date would close the season for good, with no confirmation."""
        end: datetime | None = self.cleaned_data["ends_at"]
        if end and "ends_at" in self.changed_data and end <= timezone.now():
            raise forms.ValidationError("That time has passed. To end a season now, use Close season on its page.")
        return end

    def check_against(self, locked: Season) -> None:
        """Repeat the checks that depend on the row, which may have changed since the view read it."""
        current = SeasonForm(self._sent(), item=locked)
        self.check_unchanged(current.facts())
        current.refuse_settled_edits()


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
        if item.boards is not None:
            self.disable("A series never loses its boards.", "has_boards")
        self.running = series.running(item, timezone.now()) if item.pk else None
        if self.running:
            self.fields["apply_to_running"] = forms.BooleanField(
                required=False,
                label=f"Apply these changes to the running season, {self.running}, too",
                help_text="Its start, end and league stay as they are.",
            )

    def clean(self) -> None:
        super().clean()
        if "has_boards" in self.changed_data and self.cleaned_data.get("apply_to_running"):
            self.add_error("has_boards", "The running season cannot gain boards. Save this change by itself.")

    def facts(self) -> Mapping[str, object]:
        """Which season is running decides the outcome only if the edit is to reach it."""
        matters = not self.is_bound or "apply_to_running" in self.data
        return {**super().facts(), **({"The running season": self.running} if matters else {})}

    def check_against(self, locked: Series) -> None:
        self.check_unchanged(SeriesForm(self._sent(), item=locked).facts())

    @property
    def zones(self) -> list[str]:
        return sorted(available_timezones())
