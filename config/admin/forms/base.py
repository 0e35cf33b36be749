"""The base classes of the admin's forms. Fields have the API's names, so an error is shown at the field it names."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst

from scores.corrections import parsing
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season


class Form(forms.Form):
    @classmethod
    def from_request(cls, request: HttpRequest, **options: Any) -> Self:
        return cls(request.POST if request.method == "POST" else None, **options)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch a `Problem`, and add it to the form's errors."""
        try:
            yield
        except Problem as problem:
            if problem.field in self.fields and not self[problem.field].is_hidden:
                self.add_error(problem.field, capfirst(problem.message))
            else:
                self.add_error(None, problem.detail)


class OnceForm(Form):
    """A form with a random token. If it is sent twice the token is the same, so the repeat can be recognised."""

    token = forms.RegexField(r"\A[0-9a-f]{32}\Z", widget=forms.HiddenInput, initial=lambda: uuid.uuid4().hex)


class EditForm(Form):
    """A form that edits a row. It is refused if the row has changed since it was opened, as it would undo that."""

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["shown"].initial = self._digest

    def _digest(self) -> str:
        return hashlib.sha256(repr(self.initial).encode()).hexdigest()

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.pop("shown", "") not in ("", self._digest()):
            raise forms.ValidationError("This was changed after you opened it, so nothing was saved. Open it again.")


class FilterForm(Form):
    """Filters a list. A field matches the column of its name, unless `LOOKUPS` gives it another lookup."""

    LOOKUPS: dict[str, str] = {}

    def condition(self, name: str, value: object) -> Q:
        return Q((self.LOOKUPS.get(name, name), value))

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if not self.is_valid():
            return rows.none()
        return rows.filter(*(self.condition(name, value) for name, value in self.cleaned_data.items() if value))


class TimeField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and not values.EARLIEST <= value < values.LATEST:
            raise forms.ValidationError(f"Give a year from {values.EARLIEST.year} to {values.LATEST.year - 1}.")


def lines(label: str, limit: int | None, *, rows: int = 3, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=limit, widget=forms.Textarea({"rows": rows}), **options)


def reason(**options: Any) -> forms.CharField:
    return lines("Reason", parsing.MAX_REASON, rows=2, **options)


def evidence() -> forms.CharField:
    return lines("Evidence", parsing.MAX_EVIDENCE, required=False, help_text="Replays, tickets or logs, one to a line.")


def season_choice(everything: str = "Every season") -> "forms.ModelChoiceField[Season]":
    seasons = Season.objects.order_by("-id")
    return forms.ModelChoiceField(seasons, required=False, to_field_name="slug", empty_label=everything)


class ReasonForm(Form):
    reason = reason()
