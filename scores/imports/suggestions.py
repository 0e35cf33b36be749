"""The options that a file seems to need, for the user to confirm."""

from dataclasses import replace

from scores.imports import columns, guesses
from scores.imports.options import Options
from scores.imports.report import ImportReport
from scores.imports.rows import Unreadable, shown
from scores.imports.source import Sample
from seasons.boards import Boards


def located(sample: Sample, options: Options) -> dict[str, int]:
    """Where the options put each field. If two columns have one field's name, that is the first of them."""
    try:
        return columns.locate(sample.names, 0, options.choices())
    except Unreadable:
        own = ((columns.field_of(name), at) for at, name in reversed(list(enumerate(sample.names))))
        return {field: at for field, at in own if field and field != "achieved_at"}


def guessed(sample: Sample, options: Options, boards: Boards) -> dict[str, int]:
    """The places of the fields that the options say nothing about."""
    settled = dict.fromkeys((field for field, _ in options.choices().named), -1) | located(sample, options)
    return guesses.guess(sample.names, sample.rows, settled, boards)


def extended(sample: Sample, options: Options, places: dict[str, int]) -> Options:
    """The options with these columns too, and with a time zone if the times have none."""
    labels, zone = columns.labels(sample.names), options.timezone
    at = (located(sample, options) | places).get("finished_at")
    if not zone and at is not None and guesses.needs_zone([row[at] for row in sample.rows]):
        zone = "UTC"
    more = [f"{field}={labels[at]}" for field, at in places.items()]
    return replace(options, column=[*options.column, *more], timezone=zone)


def add_to(report: ImportReport, sample: Sample, options: Options, boards: Boards) -> None:
    """Suggest columns if the import failed for want of some, and otherwise only point out an unused date."""
    places = guessed(sample, options, boards)
    if not report.ok and any(field in columns.REQUIRED or field.startswith("tiebreakers.") for field in places):
        better = extended(sample, options, places)
        if set(better.choices().required()) <= located(sample, better).keys():
            report.suggestion = better
    elif "finished_at" in places:
        at = places["finished_at"]
        zone = extended(sample, options, {"finished_at": at}).timezone
        flags = Options(
            column=[f"finished_at={columns.labels(sample.names)[at]}"], timezone=None if options.timezone else zone
        ).flags()
        name = shown(sample.names[at])
        report.notes.append(f"The column {name} is not used. If it says when each result was finished, give {flags}")
