"""An import on a terminal: progress bars while it runs, then its report."""

from collections.abc import Callable

from rich import progress as bars
from rich.console import Console

from scores.imports.report import ImportReport, Progress


def run(job: Callable[[Progress], ImportReport], tell: Callable[[str], object]) -> ImportReport:
    """The bars go to standard error; `tell` gets each note and fault as plain text."""
    console = Console(stderr=True)
    columns = (*bars.Progress.get_default_columns(), bars.TimeElapsedColumn())
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=console, refresh_per_second=4) as display:

        def progress(phase: str, done: int, total: int) -> None:
            if phase not in tasks:
                tasks[phase] = display.add_task(phase.capitalize())
            display.update(tasks[phase], completed=done, total=total)

        report = job(progress)
    for note in report.notes:
        tell(f"Note: {note}")
    for fault in report.faults:
        tell(str(fault))
    if report.top:
        tell(f"The top of {report.top_of} would be:")
    for rank, player_id, score, tiebreakers in report.top:
        tell(f"{rank:4}  {player_id}  {score}  {tiebreakers}".rstrip())
    return report
