"""The base classes of the admin's forms. Fields have the API's names, so an error is shown at the field it names."""

import hashlib
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Self

import msgspec
from django import forms
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst

from config.admin.forms.wording import plain
from scores.corrections import parsing
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season


class Form(forms.Form):
    @classmethod
    def from_request(cls, request: HttpRequest, **options: Any) -> Self:
        return cls(request.POST if request.method == "POST" else None, **options)

    def hidden_errors(self) -> list[str]:
        """The errors of hidden fields, which have no place of their own on the page."""
        return [str(error) for field in self.hidden_fields() for error in field.errors]

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch a `Problem`, and add it to the form's errors."""
        try:
            yield
        except Problem as problem:
            if problem.field in self.fields and not self[problem.field].is_hidden:
                self.add_error(problem.field, capfirst(plain(problem.message)))
            else:
                self.add_error(None, plain(problem.detail))


class OnceForm(Form):
    """A form with a random token. If it is sent twice the token is the same, so the repeat can be recognised."""

    token = forms.RegexField(r"\A[0-9a-f]{32}\Z", widget=forms.HiddenInput, initial=lambda: uuid.uuid4().hex)


class AskAgain(Exception):
    """The form is not applied. It already holds what its user must see first."""


class Shown(msgspec.Struct):
    """What a page showed. `facts` is None if the request did not come from a page."""

    facts: dict[str, str] | None = None
    consequences: str = ""  # A digest.


class CheckedForm(Form):
    """A form that is applied only as its user saw it. Otherwise it shows what is new, and asks again.

    It carries the facts that it was built on, and the consequences that it has shown. Inside `applying`, take the
    write's lock, and then call `check_unchanged` and `confirm`. A fact's name is a field's name, or a label.
    """

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(
        self,
        data: QueryDict | None = None,
        *,
        facts: Mapping[str, object] | None = None,
        consequences: Sequence[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(None if data is None else data.copy(), **options)
        self._facts, self.consequences = facts or {}, list(consequences)
        self.changes: list[str] = []
        self.fields["shown"].initial = lambda: _encode(Shown(_texts(self.facts()), _digest(self.consequences)))
        try:
            self._shown = msgspec.json.decode(self.data.get("shown") or "{}", type=Shown)
        except msgspec.DecodeError:
            self._shown = Shown(facts={})

    def facts(self) -> Mapping[str, object]:
        """Only what decides the outcome. The page holds these as text, so none may be a secret."""
        return self._facts

    def clean(self) -> None:
        super().clean()
        self.cleaned_data.pop("shown", None)

    @contextmanager
    def applying(self) -> Iterator[None]:
        """One transaction for the checks and the write. Asking again, or a `Problem`, rolls it back."""
        with suppress(AskAgain), self.showing_errors(), transaction.atomic():
            yield

    def check_unchanged(self, facts: Mapping[str, object]) -> None:
        """Ask again if any of `facts`, read under the write's lock, is not as the page had it."""
        if self.note_changes(facts):
            self.add_error(
                None, "This was changed after you opened it, so nothing was saved. Check it, and send it again."
            )
            self.carry({**(self._shown.facts or {}), **facts})
            raise AskAgain

    def changed_facts(self, facts: Mapping[str, object]) -> list[str]:
        old = self._shown.facts
        return [] if old is None else [name for name, text in _texts(facts).items() if old.get(name) != text]

    def note_changes(self, facts: Mapping[str, object]) -> list[str]:
        """Give the names of the facts that have changed, and list them on the page."""
        old, new, changed = self._shown.facts or {}, _texts(facts), self.changed_facts(facts)
        for name in changed:
            label = self[name].label if name in self.fields else capfirst(name)
            self.changes.append(f"{label}: now {new[name]}" + (f" (was {old[name]})." if name in old else "."))
            if name in self.cleaned_data and _text(self.cleaned_data[name]) == old.get(name):
                self.take_current(name, facts[name])
        return changed

    def carry(self, facts: Mapping[str, object]) -> None:
        """Build a form that was sent on these facts, for the page that shows it again."""
        self._shown.facts = _texts(facts)
        self._sent()["shown"] = _encode(self._shown)

    def take_current(self, name: str, value: Any) -> None:
        """Give a field that its user left alone its new value, or sending the form again would undo the change."""
        if name in self.fields:
            prepared = self.fields[name].prepare_value(value)
            if isinstance(self.fields[name].widget, forms.MultiWidget):
                for number, part in enumerate(prepared):
                    self._sent()[f"{self.add_prefix(name)}_{number}"] = part
            else:
                self._sent().setlist(self.add_prefix(name), prepared if isinstance(prepared, list) else [prepared])

    def confirm(self, consequences: Sequence[str]) -> None:
        """Ask first, unless there are no consequences or the page showed exactly these."""
        if consequences and _digest(consequences) != self._shown.consequences:
            self.consequences, self._shown.consequences = list(consequences), _digest(consequences)
            self._sent()["shown"] = _encode(self._shown)
            raise AskAgain

    def _sent(self) -> QueryDict:
        assert isinstance(self.data, QueryDict)
        return self.data


def _encode(shown: Shown) -> str:
    return msgspec.json.encode(shown).decode()


def _digest(sentences: Sequence[str]) -> str:
    return hashlib.sha256(msgspec.json.encode(list(sentences))).hexdigest()


def _texts(facts: Mapping[str, object]) -> dict[str, str]:
    return {name: _text(value) for name, value in facts.items()}


def _text(value: object) -> str:
    """A fact as its reader sees it. Times are to the second, as in a form."""
    match value:
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        case dict():
            return ", ".join(f"{key} {_text(item)}" for key, item in sorted(value.items()))
        case list() | tuple():
            return "; ".join(map(_text, value)) or "empty"
    return "empty" if value in (None, "") else str(value)


class EditForm(CheckedForm):
    """A form that edits a row. It is built on the row's values, as saving over a newer value would undo it."""

    def facts(self) -> Mapping[str, object]:
        return {**self.initial, **super().facts()}

    def full_clean(self) -> None:
        """A change may be why a field is now invalid, so it is shown with the errors."""
        super().full_clean()
        if self.is_bound:
            with suppress(AskAgain):
                self.check_unchanged(self.facts())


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

    def clean(self, value: Any) -> Any:
        moment = super().clean(value)
        return moment and moment.astimezone(UTC)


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
