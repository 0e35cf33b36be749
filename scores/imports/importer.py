"""Runs an import. It reads and checks every row, and only then writes them through `submission.submit`."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from django.utils import timezone

from scores import validation
from scores.imports import earlier, names, precheck, staging, suggestions, times
from scores.imports.external_sort import ExternalSort, Staged
from scores.imports.options import Options
from scores.imports.reader import FileReader
from scores.imports.repeats import Repeats
from scores.imports.report import Cancelled, ImportReport, Progress
from scores.imports.rows import BadValue, Fault, Question, Row, shown
from scores.ledger import submission
from seasons import audit, catalog
from seasons.boards import Boards
from seasons.common.errors import Invalid, Problem, Unavailable
from seasons.models import Season, Series


def import_file(
    season_id: str,
    path: Path,
    options: Options,
    *,
    name: str = "",
    actor: str,
    progress: Progress,
    time_settles: bool = True,
) -> ImportReport:
    """What is wrong with the file is in the report. A Problem is raised for a wrong season or option."""
    boards = Boards(current_target(season_id))
    reader = FileReader(path, options, boards)
    size = 0
    with suppress(OSError):  # The reader reports this error.
        size = path.stat().st_size

    def rows() -> Iterator[Row | Fault]:
        yield from reader.rows(lambda done: progress("reading", done, size))
        if size:
            progress("reading", size, size)

    source = f"file {name or path.name!r}"
    report = import_rows(
        season_id, rows(), options, source=source, actor=actor, progress=progress, time_settles=time_settles
    )
    report.notes[:0] = reader.remarks.notes()
    report.skipped = reader.scores.skipped
    if reader.sample:
        suggestions.add_to(report, reader.sample, options, boards)
    return report


def import_rows(
    season_id: str,
    rows: Iterable[Row | Fault],
    options: Options,
    *,
    source: str,
    actor: str,
    progress: Progress,
    time_settles: bool = True,
) -> ImportReport:
    """The rows are read once, so what is written is what was checked, even if their source changes.

    With `time_settles`, the option `finished_at` is trusted to say which round the rows without a time belong to.
    """
    target = current_target(season_id)
    if options.board:
        Boards(target).get(options.board)
    season = target if isinstance(target, Season) else None
    report = ImportReport(season_id)
    finished_at = default_time(options)
    with _until_cancelled(report), _explaining_full_disk(), ExternalSort() as sorted_rows:
        if not (first := _stage(rows, finished_at, options, sorted_rows, report)):
            return report
        check = precheck.Precheck(target, report, timezone.now())
        with closing(Repeats(sorted_rows, options, finished_at, time_settles=time_settles)) as repeats:
            if report.ok:  # With bad rows left out, a repeated file would seem to overlap its import only in part.
                repeats.settle(check.seasons, source, report, progress)
            if report.unclear:
                return report
            if options.dry_run and report.ok:
                check.show_top_for(first)
            for batch in staging.batches(repeats.rows(), "checking", report.rows, progress):
                check.add(batch)
            check.finish()
            if options.dry_run or not report.ok:
                return report
            # Before the first write, so that an import which is killed has left a trace, and is known when run again.
            details = {"into": season_id, "source": source, "rows": report.rows, **repeats.audit_details()}
            audit.record(earlier.STARTED, actor=actor, season=season, player_id="", **details)
            report.start_writing()
            for batch in staging.batches(staging.in_line_order(repeats.rows()), "writing", report.rows, progress):
                # Names first: once a result is recorded, a second run no longer stores its name.
                if named := [row for row in batch if row.display_name]:
                    names.store(named, check.recorded(named))
                _write(batch, report)
    if report.written:
        audit.record("import.finished", actor=actor, season=season, source=source, summary=report.summary())
    return report


def current_target(season_id: str) -> Season | Series:
    found = catalog.resolve(season_id)
    return catalog.reload(found) if isinstance(found, Season) else found


@contextmanager
def _until_cancelled(report: ImportReport) -> Iterator[None]:
    try:
        yield
    except Cancelled:
        report.cancelled = True


@contextmanager
def _explaining_full_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise Unavailable(
            "no_space", f"The rows cannot be kept for comparing ({error}). Set TMPDIR to a folder with room."
        ) from error


def default_time(options: Options) -> datetime | None:
    if not options.finished_at:
        return None
    try:
        moment = times.parse(options.finished_at.strip(), options.zone(), options.date_order, lambda: None)
    except BadValue as error:
        raise Invalid(f"--finished-at {shown(options.finished_at)} {error}") from None
    return validation.past(moment, "--finished-at", timezone.now())


def _stage(
    rows: Iterable[Row | Fault],
    finished_at: datetime | None,
    options: Options,
    sorted_rows: ExternalSort,
    report: ImportReport,
) -> Staged | None:
    """Gives the first good row, or None if there is nothing to check."""
    now, first, asked = timezone.now(), None, False
    for row in rows:
        if isinstance(row, Fault):
            report.refuse(row)
            asked |= isinstance(row, Question)
            continue
        try:
            sorted_rows.add(staged := staging.stage(row, finished_at, now, options.match_id, options.board))
            first = first or staged
            report.rows += 1
        except Invalid as problem:
            report.refuse(staging.fault(row.line, row.values["player_id"], problem.detail))
        except OSError as error:
            raise Unavailable(
                "no_space", f"The rows cannot be kept for sorting ({error.strerror}). Set TMPDIR to a folder with room."
            ) from error
    if report.ok and not report.rows:
        report.refuse(Fault(0, "there is no row to import"))
    return None if asked else first


def _write(batch: list[Staged], report: ImportReport) -> None:
    now = timezone.now()
    replies = submission.submit(report.season_id, [staging.result_of(row, now) for row in batch], now=now)
    for row, reply in zip(batch, replies, strict=True):
        if isinstance(reply, Problem):
            report.refuse(staging.fault(row.line, row.player_id, reply.detail))
        else:
            report.count("duplicates" if reply.duplicate else reply.outcome)
