"""From rows to results: validation, and event ids for rows that bring none."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby, islice
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from scores import validation
from scores.imports.external_sort import ExternalSort, Staged
from scores.imports.report import Progress
from scores.imports.rows import Fault, Row, shown
from scores.imports.times import microseconds
from scores.rules import Result
from seasons.boards import MAIN
from seasons.common import values

DERIVED_PREFIX = "import-"


def digest(*content: str | int | None) -> str:
    """This is part of stored event ids. If it changed, an old file would be counted again."""
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:24]


def stage(
    row: Row, default_time: datetime | None, now: datetime, default_match: str | None = None, board: str | None = None
) -> Staged:
    """Raises Invalid for what the API would refuse."""
    fields: dict[str, object] = {
        "event_id": "derived",
        "finished_at": default_time,
        "match_id": default_match,
        "board_id": board,
    }
    fields |= row.values
    name = fields.pop("display_name", None)
    result = validation.result(fields, now=now)
    if name is not None:
        name = validation.profile({"player_id": result.player_id, "display_name": name}).fields["display_name"]
    finished_at = result.finished_at if result.time_sent else None
    event_id, derived = result.event_id, "event_id" not in row.values
    if derived:
        # The id depends only on the values by which the ledger tells results apart, not on their spelling or line.
        time = microseconds(finished_at) if finished_at else None
        content: list[str | int | None] = [result.player_id, result.score, result.match_id, time]
        if result.board_id != MAIN or result.tiebreakers:
            content.append(result.board_id)
            for pair in sorted((result.tiebreakers or {}).items()):
                content += pair
        event_id = DERIVED_PREFIX + digest(*content)
    return Staged(
        player_id=result.player_id,
        event_id=event_id,
        board_id=result.board_id,
        line=row.line,
        cell=row.cell,
        derived=derived,
        score=result.score,
        match_id=result.match_id,
        finished_at=finished_at,
        region=result.region,
        display_name=name if isinstance(name, str) else None,
        tiebreakers=result.tiebreakers,
        metadata=msgspec.json.encode(result.metadata) if result.metadata else None,
    )


def numbered(spool: ExternalSort) -> Iterator[Staged]:
    """Number equal rows, which sorting put side by side, so that each has its own event id on every run."""
    previous, count = None, 0
    for row in spool:
        if row.derived:
            count = count + 1 if row.event_id == previous else 1
            previous = row.event_id
            yield replace(row, event_id=f"{row.event_id}-{count}")
        else:
            yield row


def in_line_order(rows: Iterable[Staged]) -> Iterator[Staged]:
    """Each player's rows as the file has them, since their first region and their last name are the ones kept."""
    for _, own in groupby(rows, attrgetter("player_id")):
        with ExternalSort() as by_line:
            for row in own:
                by_line.add(replace(row, turn=row.place))
            yield from by_line


def batches(rows: Iterator[Staged], phase: str, total: int, progress: Progress) -> Iterator[list[Staged]]:
    done = 0
    while batch := list(islice(rows, values.MAX_BATCH)):
        yield batch
        done += len(batch)
        progress(phase, done, total)


def result_of(row: Staged, now: datetime) -> Result:
    return Result(
        event_id=row.event_id,
        player_id=row.player_id,
        score=row.score,
        finished_at=row.finished_at or now,
        time_sent=row.finished_at is not None,
        match_id=row.match_id,
        region=row.region,
        board_id=row.board_id,
        tiebreakers=row.tiebreakers,
        metadata=msgspec.json.decode(row.metadata) if row.metadata else None,
    )


def fault(line: int, player_id: object, detail: str) -> Fault:
    """A source without lines has its rows named by their player."""
    return Fault(line, detail if line else f"player {shown(player_id)}: {detail}")
