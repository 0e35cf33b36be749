"""The base of the admin's forms. Fields go by the API's names, so that a refusal lands on the field that it names."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst

from scores.corrections import parsing
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season


class Form(forms.Form):
    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        return cls(request.POST if request.method == "POST" else None, **options)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            if problem.field in self.fields and not self[problem.field].is_hidden:
                self.add_error(problem.field, capfirst(problem.message))
            else:
                self.add_error(None, problem.detail)


class OnceForm(Form):
    """Its token is the same when the form is sent twice, which lets the second be recognised."""

    token = forms.RegexField(r"\A[0-9a-f]{32}\Z", widget=forms.HiddenInput, initial=lambda: uuid.uuid4().hex)


class EditForm(Form):
    """Sends every field back, so it is refused if what it showed has changed since: it would undo that change."""

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["shown"].initial = self._digest

    def _digest(self) -> str:
        return hashlib.sha256(repr(self.initial).encode()).hexdigest()

    def clean(self) -> None:
        if self.cleaned_data.pop("shown", "") not in ("", self._digest()):
            raise forms.ValidationError("This was changed after you opened it, so nothing was saved. Open it again.")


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
