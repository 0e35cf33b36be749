"""The form that uploads a file of results."""

from dataclasses import fields
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat

from config.admin.forms.base import Form
from leaderboard.uploads import storage
from scores.imports import importer
from scores.imports.options import Options
from seasons.common import values
from seasons.models import Season, Series, State

Choices = list[tuple[str, str]]

ZONES = [(zone, zone) for zone in ("UTC", *sorted(available_timezones() - {"UTC", "localtime"}))]


def _targets() -> Choices:
    seasons = Season.objects.exclude(state=State.FINAL).order_by("slug").values_list("slug", flat=True)
    series = Series.objects.order_by("slug").values_list("slug", flat=True)
    return [("", "Choose"), *((slug, slug) for slug in seasons), *((slug, f"{slug} (series)") for slug in series)]


def _choice(label: str, choices: Choices, help_text: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", "Not given"), *choices], required=False, help_text=help_text)


def _switch(help_text: str) -> forms.BooleanField:
    return forms.BooleanField(required=False, help_text=help_text)


def _text(label: str, help_text: str, max_length: int = 100) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=max_length, help_text=help_text)


class UploadForm(Form):
    """A report names the command's flags, so each field's help names the flag that it stands for."""

    target = forms.ChoiceField(label="Season", choices=_targets)
    file = forms.FileField()
    dry_run = _switch("Check everything and write nothing.")
    match_id = _text("Match id", "--match-id: a name for this round, for rows that have none.", values.MAX_ID_BYTES)
    same_results = _switch("--same-results: rows that look like imported results repeat them, and are not counted.")
    new_results = _switch("--new-results: rows that look like imported results are new, and are counted.")
    finished_at = _text("Finished at", "--finished-at: the time of results that have none. By default, now.")
    timezone = _choice("Time zone", ZONES, "--timezone: of times without an offset.")
    date_order = _choice(
        "Date order",
        [("dmy", "dmy: 31/01/2026"), ("mdy", "mdy: 01/31/2026"), ("ymd", "ymd: 26/01/31")],
        "--date-order: how to read 01/02/2026.",
    )
    decimal_mark = _choice(
        "Decimal mark",
        [("point", "point: 1,200 is 1200"), ("comma", "comma: 1.200 is 1200")],
        "--decimal-mark: how to read 1,200.",
    )
    delimiter = _text("Delimiter", "--delimiter: if not a comma, semicolon, tab or |.")
    encoding = _text("Encoding", "--encoding: if not UTF-8, a name like cp1252 or utf-16.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        limit = filesizeformat(storage.max_bytes())
        self.too_large = f"The file is larger than {limit}. Import it with the command rankbook import_scores."
        file = self.fields["file"]
        file.help_text = f"CSV or JSON Lines with player_id and score, up to {limit}."
        file.widget.attrs.update({"data-max-bytes": storage.max_bytes(), "data-too-large": self.too_large})

    def clean_file(self) -> "UploadedFile[bytes]":
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        if (file.size or 0) > storage.max_bytes():
            raise forms.ValidationError(self.too_large)
        return file

    def clean(self) -> None:
        given = {field.name: value for field in fields(Options) if (value := self.cleaned_data.get(field.name))}
        with self.showing_errors():
            self.options = Options(**given)
            importer.default_time(self.options)
