"""What the forms of a season, a series and a board share: the range, the format, the tie-breakers and the tiers."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from django import forms
from django.http import QueryDict

from config.admin.forms.base import EditForm
from config.admin.forms.scores import ScoreField, TiebreakersField
from seasons import tiers
from seasons.boards import MAX_ATTEMPTS, BoardRules
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.models import Rules

LABELS = {
    "order": "Order",
    "policy": "A player's score is the",
    "ties": "Equal scores",
    "min_score": "Lowest score",
    "max_score": "Highest score",
    "tiebreakers": "Tie-breakers",
    "show_metadata": "Show metadata",
    "max_attempts": "Attempts",
    "grace_seconds": "Grace period, in seconds",
    "late_policy": "Late results",
    "finalize": "Make the final",
}
FORMATS = [("", "Whole number"), ("number", "Number"), ("duration", "Duration")]
DECIMALS = [("", "None"), *((str(number), str(number)) for number in range(7))]
RANGE_HELP = {"min_score": "For one result.", "max_score": "For one result; a sum may pass it."}
TIER_LIMITS = {
    "max_rank": f"must be from 1 to {values.MAX_INTEGER:,}.",
    "top_percent": "must be above 0, and at most 100.",
    "score": f"must be at most {values.MAX_INTEGER:,} either way.",
}


class TierForm(forms.Form):
    name = forms.CharField(required=False, widget=forms.TextInput({"aria-label": "Tier name"}))
    max_rank = forms.IntegerField(required=False, widget=forms.NumberInput({"aria-label": "Up to rank", "min": 1}))
    top_percent = forms.FloatField(required=False, widget=forms.NumberInput({"aria-label": "Top %", "max": 100}))
    score = ScoreField(BoardRules, required=False, widget=forms.TextInput({"aria-label": "Score needed"}))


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


class ScoringForm(EditForm):
    """A field that cannot change is disabled, so what is sent for it is ignored.

    Scores are read in the format that the form is sent with, so each is saved as it stood on the page.
    """

    SECTIONS: dict[str, tuple[str, ...]] = {
        "Scoring": (*Rules.FIXED, "format", "decimals", "show_metadata", *RANGE_HELP, "max_attempts", "tiebreakers")
    }

    format = forms.TypedChoiceField(
        choices=FORMATS, required=False, empty_value=None, help_text="Type the range and the tiers' scores in it too."
    )
    decimals = forms.TypedChoiceField(
        choices=DECIMALS, coerce=int, required=False, empty_value=None, help_text="With 2, a game's 1250 is 12.50."
    )
    show_metadata = forms.BooleanField(
        label=LABELS["show_metadata"], required=False, help_text="Readers may see the metadata behind each standing."
    )
    max_attempts = forms.IntegerField(
        label=LABELS["max_attempts"],
        required=False,
        min_value=1,
        max_value=MAX_ATTEMPTS,
        help_text="A player's results past this number are refused. Empty: no limit.",
    )
    tiebreakers = TiebreakersField(
        label=LABELS["tiebreakers"], required=False, help_text="Compared after the score. Each result must send all."
    )

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        self.settled: dict[str, str] = {}
        for name, help_text in RANGE_HELP.items():
            self.fields[name] = ScoreField(self.score_rules, label=LABELS[name], help_text=help_text)

    def start_from(self, initial: dict[str, Any]) -> None:
        self.initial = initial
        self.tier_rows = self._rows(data=self.data) if self.is_bound else self._rows(initial=initial["tiers"])

    def _rows(self, **options: Any) -> "forms.BaseFormSet[TierForm]":
        rows = TierRows(prefix="tiers", **options)
        for row in rows:
            row.fields["score"] = ScoreField(self.score_rules, required=False, widget=row.fields["score"].widget)
        return rows

    def score_rules(self) -> BoardRules:
        """The order and the format that the form has now."""
        order, score_format, decimals = (self[name].value() for name in ("order", "format", "decimals"))
        places = int(decimals) if dict(DECIMALS[1:]).get(str(decimals)) else None
        return BoardRules(order=order, format=score_format or None, decimals=places)

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[n] for n in names if n in self.fields]) for title, names in self.SECTIONS.items()]

    def disable(self, why: str, *names: str) -> None:
        for name in self.fields.keys() & names:
            self.fields[name].disabled, self[name].help_text = True, why

    def settle(self, reasons: Mapping[str, str]) -> None:
        """Disable the fields that could be changed earlier in the season."""
        self.settled = {name: why for name, why in reasons.items() if name == "tiers" or not self[name].field.disabled}
        for name, why in self.settled.items():
            self.disable(why, name)

    @property
    def tiers_fixed(self) -> bool:
        return "tiers" in self.settled

    def clean(self) -> None:
        super().clean()
        if not self.tiers_fixed:
            with self.showing_errors():
                self.cleaned_data["tiers"] = self.sent_tiers()
        with self.showing_errors():
            self.refuse_settled_edits()

    def sent_tiers(self) -> list[dict[str, Any]]:
        if not self.tier_rows.is_valid():
            raise Invalid("mend the marked rows.", field="Tiers")
        rows = [{k: v for k, v in row.cleaned_data.items() if v not in (None, "")} for row in self.tier_rows]
        return tiers.clean([_tier(*row) for row in enumerate(filter(None, rows), 1)])

    def take_current(self, name: str, value: Any) -> None:
        super().take_current(name, value)
        self.cleaned_data[name] = value
        if name == "tiers":
            self.tier_rows = self._rows(initial=value)
        if name in ("format", "decimals"):  # The same text would now be another score.
            for score in self.cleaned_data.keys() & {*RANGE_HELP, "tiers"}:
                self.take_current(score, self.cleaned_data[score])

    def refuse_settled_edits(self) -> None:
        """A browser sends no disabled field. So a new value for one was typed before the season moved on."""
        lost = [f"{why} {edit}" for name, why in self.settled.items() if (edit := self._lost_edit(name))]
        if lost:
            raise Problem("too_late", f"Nothing was saved. {' '.join(lost)} Save again to keep your other changes.")

    def _lost_edit(self, name: str) -> str:
        if name == "tiers":
            changed = "tiers-TOTAL_FORMS" in self.data and self.sent_tiers() != self.initial["tiers"]
            return "Its tiers can no longer be changed." if changed else ""
        field = self[name]
        enabled = copy(field.field)
        enabled.disabled = False
        sent = not enabled.widget.value_omitted_from_data(self.data, self.files, field.name)
        if sent and enabled.has_changed(field.initial, field.data):
            to = "" if isinstance(field.data, list | bool) or name == "divisions" else f" to {field.data or 'empty'}"
            return f"“{field.label}” can no longer be changed{to}."
        return ""
