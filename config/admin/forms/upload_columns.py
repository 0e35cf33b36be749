"""The form that has a choice above each column of an uploaded file, and the import's options."""

import csv
import io
from collections import defaultdict
from dataclasses import asdict
from typing import Any

from django import forms

from config.admin.forms.import_wording import FIELDS, IGNORE, field_label
from config.admin.forms.uploads import OptionsForm
from leaderboard.uploads import previews
from leaderboard.uploads.models import Upload
from scores.imports import columns, guesses, importer, suggestions
from scores.imports.options import Options
from scores.imports.rows import shown
from scores.imports.source import Sample
from seasons.boards import Boards

SEVERAL = ("score_columns", "board_columns")
METADATA = "metadata"  # under the column's own header


class ColumnsForm(OptionsForm):
    def __init__(self, *args: Any, upload: Upload, **kwargs: Any) -> None:
        self._before = Options(**upload.options)
        super().__init__(*args, initial=_initial(self._before), **kwargs)
        self.sample = Sample(*upload.sample or ([], []))
        self._labels = columns.labels(self.sample.names)
        self._boards = Boards(importer.current_target(upload.target))
        if upload.sheets:
            sheets = [(name, name) for name in upload.sheets]
            self.fields["sheet"] = forms.ChoiceField(choices=[("", "Choose"), *sheets], required=False)
        chosen = {at: self._choice_of(field) for field, at in suggestions.located(self.sample, self._before).items()}
        fields = [field for field in FIELDS if self._boards.listed or not field.startswith("board_")]
        fields += [f"tiebreakers.{name}" for name in guesses.tiebreaker_names(self._boards)]
        # A header can name another field itself, as those of an export do.
        offered = {"": IGNORE} | {field: field_label(field) for field in (*fields, METADATA, *chosen.values())}
        for at, label in enumerate(self._labels):
            self.fields[f"column_{at}"] = forms.ChoiceField(
                label=label, choices=list(offered.items()), required=False, initial=chosen.get(at, "")
            )

    def _choice_of(self, field: str) -> str:
        if field.startswith(columns.ONE_OF_SEVERAL):
            return "board_columns" if self._before.board_columns else "score_columns"
        return METADATA if field.startswith("metadata.") else field

    def column_fields(self) -> list[forms.BoundField]:
        return [self[f"column_{at}"] for at in range(len(self._labels))]

    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in previews.READING]

    def option_fields(self) -> list[forms.BoundField]:
        names = [name for name in OptionsForm.base_fields if name not in previews.READING]
        return [self[name] for name in names if name != "board" or self._boards.listed] if self._labels else []

    def given(self) -> dict[str, Any]:
        given = super().given()
        read_as = Options(**{name: given[name] for name in previews.READING if name in given})
        if not self._labels or any(getattr(read_as, name) != getattr(self._before, name) for name in previews.READING):
            return given  # The file will be read again, and may then have other columns.
        headers = defaultdict[str, list[str]](list)
        for field, label in zip(self.column_fields(), self._labels, strict=True):
            if choice := self.cleaned_data.get(field.name):
                headers[_metadata_field(label) if choice == METADATA else choice].append(label)
        self._check(headers)
        several = {name: _csv_line(headers.pop(name)) for name in SEVERAL if name in headers}
        # Otherwise a column that is named like a field would be taken for it, whatever was chosen.
        own = ("finished_at" if field == "achieved_at" else field for field in map(columns.field_of, self.sample.names))
        left_out = [f"{field}=" for field in dict.fromkeys(own) if field and field not in headers]
        return given | several | {"column": [*(f"{field}={names[0]}" for field, names in headers.items()), *left_out]}

    def _check(self, headers: dict[str, list[str]]) -> None:
        errors = [
            f"“{field_label(field)}” is chosen above {' and '.join(map(shown, names))}. Choose it once."
            for field, names in headers.items()
            if len(names) > 1 and field not in SEVERAL
        ]
        if "player_id" not in headers:
            errors.append(f"Choose “{FIELDS['player_id']}” above the column that tells the players apart.")
        kinds = [f"“{FIELDS[field]}”" for field in ("score", *SEVERAL) if field in headers]
        if not kinds:
            errors.append(f"Choose “{FIELDS['score']}” above the column of scores.")
        if len(kinds) > 1:
            errors.append(f"{' and '.join(kinds)} do not go together. Choose one of them.")
        if errors:
            raise forms.ValidationError(errors)


def _initial(options: Options) -> dict[str, Any]:
    given = {name: value for name, value in asdict(options).items() if value != getattr(Options, name)}
    return given | {"score_word": "\n".join(options.score_word)}


def _metadata_field(header: str) -> str:
    own = columns.field_of(header) or ""
    return (own if own.startswith("metadata.") else f"metadata.{header}").replace("=", "_")


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(cells)
    return line.getvalue()
