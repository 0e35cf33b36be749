"""The form that uploads a file of results, and the options that it shares with the form for the file's columns."""

from dataclasses import fields
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat
from django.utils.text import capfirst

from config.admin.forms import import_wording
from config.admin.forms.base import Form, lines
from leaderboard.uploads import storage
from scores.imports import importer
from scores.imports.options import Options
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season, Series, State

Choices = list[tuple[str, str]]

ZONES = [(zone, zone) for zone in ("UTC", *sorted(available_timezones() - {"UTC", "localtime"}))]


def _targets() -> Choices:
    seasons = Season.objects.exclude(state=State.FINAL).order_by("slug").values_list("slug", flat=True)
    series = Series.objects.order_by("slug").values_list("slug", flat=True)
    return [("", "Choose"), *((slug, slug) for slug in seasons), *((slug, f"{slug} (series)") for slug in series)]


def _choice(choices: Choices, help_text: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[("", "Not given"), *choices], required=False, help_text=help_text)


def _switch(help_text: str) -> forms.BooleanField:
    return forms.BooleanField(required=False, help_text=help_text)


def _text(help_text: str, max_length: int = 100) -> forms.CharField:
    return forms.CharField(required=False, max_length=max_length, help_text=help_text)


class OptionsForm(Form):
    """Each field is the option of its name. A valid form has them as `options`."""

    timezone = _choice(ZONES, "Of times without an offset.")
    date_order = _choice(
        [("dmy", "dmy: 31/01/2026"), ("mdy", "mdy: 01/31/2026"), ("ymd", "ymd: 26/01/31")], "How to read 01/02/2026."
    )
    finished_at = _text("The time of results that have none. By default, now.")
    units = _choice([("whole", "whole: 12 is 12.00"), ("stored", "stored: 12 is 0.12")], "On a board with decimals.")
    decimal_mark = _choice([("point", "point: 1,200 is 1200"), ("comma", "comma: 1.200 is 1200")], "How to read 1,200.")
    scale = forms.IntegerField(required=False, min_value=1, help_text="With 100, a score of 12.34 is 1234.")
    board = _text("The board of every result. By default, main.")
    match_id = _text("A name for this round, for rows that have none.", values.MAX_ID_BYTES)
    score_word = lines("", 4000, rows=2, required=False, help_text="One to a line: E=0, DNF=skip, or =skip for empty.")
    same_results = _switch("Rows that look like imported results repeat them, and are not counted.")
    new_results = _switch("Rows that look like imported results are new, and are counted.")
    sheet = _text("Of a workbook in which several hold data.")
    delimiter = _text("If not a comma, semicolon, tab or |.")
    encoding = _text("If not UTF-8, a name like cp1252 or utf-16.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in import_wording.OPTIONS.items():
            self.fields[name].label = label

    def clean_score_word(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["score_word"].splitlines() if line.strip()]

    def given(self) -> dict[str, Any]:
        return {field.name: value for field in fields(Options) if (value := self.cleaned_data.get(field.name))}

    def clean(self) -> None:
        try:
            self.options = Options(**self.given())
            importer.default_time(self.options)
        except Problem as problem:
            name = problem.field.removeprefix("--").replace("-", "_")
            if name in self.fields:
                self.add_error(name, capfirst(import_wording.for_form(problem.message)))
            else:
                self.add_error(None, import_wording.for_form(problem.detail))


class UploadForm(OptionsForm):
    """The page asks only for the season and the file. A request without `preview` imports at once, with its options."""

    target = forms.ChoiceField(label="Season", choices=_targets)
    file = forms.FileField()
    preview = forms.BooleanField(required=False, initial=True, widget=forms.HiddenInput)
    dry_run = _switch("Check everything and write nothing.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        limit = filesizeformat(storage.max_bytes())
        self.too_large = f"The file is larger than {limit}. Import it with the command rankbook import_scores."
        file = self.fields["file"]
        file.help_text = f"CSV, JSON Lines or a workbook (.xlsx, .xls or .ods), up to {limit}."
        file.widget.attrs.update({"data-max-bytes": storage.max_bytes(), "data-too-large": self.too_large})

    def shown_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in ("target", "file", "preview") or field.errors]

    def clean_file(self) -> "UploadedFile[bytes]":
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        if (file.size or 0) > storage.max_bytes():
            raise forms.ValidationError(self.too_large)
        return file
