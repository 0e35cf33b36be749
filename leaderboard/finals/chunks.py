"""Every revision is kept as its CSV file, in compressed chunks that can be found by position or by standing."""

import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet

from leaderboard.finals import csv_format, digest, sections
from leaderboard.finals.csv_format import Placing
from leaderboard.index.keys import micros
from leaderboard.models import Final, FinalChunk
from seasons.boards import MAIN, sort_name
from seasons.common import paging
from seasons.common.errors import Problem
from seasons.common.raw_sql import Row
from seasons.common.spreadsheet import guard
from seasons.models import Season

LINES = 2000
CHUNKS_PER_QUERY = 50
LINES_PER_SEARCH = 40_000


def sort_key(
    season: Season,
    player_id: str,
    score: int,
    achieved_at: datetime,
    board_id: str = MAIN,
    tiebreakers: list[int] | None = None,
) -> bytes:
    """Bytes that sort as the file does. They are part of its format, so they are not the index's key."""
    rules = season.board_rules.get(board_id)
    columns = zip(rules.signs, [score, *(tiebreakers or ())], strict=True)
    best_first = b"".join((2**63 + sign * value).to_bytes(8) for sign, value in columns)
    time = (2**63 + micros(achieved_at)).to_bytes(8) if rules.ties == "first_to_reach" else b""
    board = b"" if season.is_plain else sort_name(board_id).encode() + b"\x00"
    return board + best_first + time + player_id.encode()


def store(season: Season, revision: int, pages: Iterable[list[Row]]) -> tuple[str, int]:
    """Store a revision's file, and give its digest and its number of lines."""
    total, layout = 0, csv_format.Layout(season)

    def chunk(position: int, key: bytes, data: bytes) -> FinalChunk:
        packed = zlib.compress(data, 1)
        return FinalChunk(season=season, revision=revision, first_position=position, first_key=key, data=packed)

    def stored_parts() -> Iterator[bytes]:
        nonlocal total
        chunk(0, b"", layout.header).save(force_insert=True)
        yield layout.header
        for page in pages:
            chunks = []
            for start in range(0, len(page), LINES):
                _, _, player_id, score, achieved_at, _, _, *on_board = page[start]
                data = layout.encode(page[start : start + LINES])
                chunks.append(
                    chunk(total + start + 1, sort_key(season, player_id, score, achieved_at, *on_board[:2]), data)
                )
                yield data
            FinalChunk.objects.bulk_create(chunks)
            total += len(page)

    sha256 = digest.of_file(stored_parts())
    return sha256, total


def _of(final: Final) -> QuerySet[FinalChunk]:
    if final.format not in csv_format.FORMATS:
        raise Problem("format_unknown", f"This final has format {final.format}. Upgrade Rankbook to read it.")
    return FinalChunk.objects.filter(season_id=final.season_id, revision=final.revision)


def file(final: Final) -> Iterator[bytes]:
    rest, after = _of(final).order_by("first_position").values_list("first_position", "data"), -1
    while found := list(rest.filter(first_position__gt=after)[:CHUNKS_PER_QUERY]):
        for position, data in found:
            yield zlib.decompress(data)
            after = position


def page(final: Final, after: int, limit: int, board_id: str = MAIN) -> list[Placing]:
    """The placings that follow a position."""
    return csv_format.decode(_lines(final, after, limit, board_id))


def page_of_region(
    final: Final, region: str, after: int, limit: int, board_id: str = MAIN
) -> tuple[list[Placing], int]:
    """A region's placings among the next LINES_PER_SEARCH lines, and the position up to which none was left out."""
    found = _first_of_region(_lines(final, after, LINES_PER_SEARCH, board_id), region, limit)
    return found.rows, found.after or after + LINES_PER_SEARCH


def last_page_of_region(
    final: Final, region: str, last: int, limit: int, board_id: str = MAIN
) -> tuple[list[Placing], int]:
    """The same, searching back from the position `last`. None was left out after the position that it gives."""
    after = max(0, last - LINES_PER_SEARCH)
    found = _first_of_region(reversed(_lines(final, after, last - after, board_id)), region, limit)
    return found.rows[::-1], found.after - 1 if found.after else after


def _first_of_region(lines: Iterable[str], region: str, limit: int) -> paging.Page[Placing, int]:
    spelling = guard(region).replace('"', '""')
    plain, quoted = f"Z,{spelling},", f'Z,"{spelling}",'  # The region follows the time.
    candidates = (line for line in lines if plain in line or quoted in line)
    placings = (placing for line in candidates for placing in csv_format.decode([line]) if placing.region == region)
    return paging.page(lambda _: placings, limit, lambda placing: placing.position)


def _lines(final: Final, after: int, limit: int, board_id: str) -> list[str]:
    before, total = sections.of(final, board_id)
    after, limit = before + after, max(0, min(limit, total - after))
    starts = _of(final).filter(first_position__lte=after + 1).order_by("-first_position")
    first = starts.values_list("first_position", flat=True)[0]
    needed = _of(final).filter(first_position__range=(first, after + limit)).order_by("first_position")
    found = [line for data in needed.values_list("data", flat=True) for line in csv_format.lines(zlib.decompress(data))]
    skip = after + 1 - max(first, 1)
    return found[skip : skip + limit]


class Finder:
    """Finds players on one board of one revision, given their standing in it."""

    def __init__(self, final: Final, board_id: str = MAIN) -> None:
        self.board_id = board_id
        self.final = final
        self._lines = lru_cache(8)(self._load)

    def find(
        self, player_id: str, score: int | None, achieved_at: datetime | None, tiebreakers: list[int] | None = None
    ) -> Placing | None:
        if score is None or achieved_at is None:
            return None
        key = sort_key(self.final.season, player_id, score, achieved_at, self.board_id, tiebreakers)
        before = _of(self.final).filter(first_key__lte=key).order_by("-first_key")
        found = self._lines(before.values_list("first_position", flat=True)[0])
        spelling = player_id.replace('"', '""')
        candidates = csv_format.decode(line for line in found if spelling in line)
        return next(p for p in candidates if (p.player_id, p.board_id or MAIN) == (player_id, self.board_id))

    def _load(self, first_position: int) -> list[str]:
        return csv_format.lines(zlib.decompress(_of(self.final).get(first_position=first_position).data))
