"""Records each board with its first entry, and keeps a season's boards within their limit."""

from collections.abc import Iterable

from scores.ledger import partitions
from seasons import boards
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.locks import LockedSeason
from seasons.models import BoardInUse

_LOCKS = 0x52420003


class NewBoards:
    """Serves one transaction. Only writers that bring a board into being wait for each other."""

    def __init__(self, season: LockedSeason) -> None:
        self.season = season
        self.expected: set[str] = set()
        self.in_use = {boards.MAIN}
        self.added: list[BoardInUse] = []
        self.count: int | None = None  # It is known once this transaction has the lock.

    def expect(self, board_ids: Iterable[str], in_use: Iterable[str]) -> None:
        self.expected.update(board_ids)
        self.in_use.update(in_use)

    def admit(self, board_id: str, *, by_pattern: bool) -> None:
        """A board that is listed by its own id is admitted even past the limit."""
        if board_id not in self.in_use and self.count is None:
            params = {"space": _LOCKS, "boards": raw_sql.text_array(self.expected - self.in_use)}
            _, added_since, newest = raw_sql.results(partitions.sql("lock_new_boards", self.season.id), params)
            self.in_use.update(found for (found,) in added_since)
            self.count = newest[0][0] if newest else 0
        if board_id in self.in_use:
            return
        assert self.count is not None
        if by_pattern and self.count >= boards.MAX_BOARDS:
            detail = f"this season has {boards.MAX_BOARDS:,} boards, which is the limit. Use another season."
            raise Problem("too_many_boards", detail, field="board_id")
        self.count += 1
        self.in_use.add(board_id)
        season = self.season
        self.added.append(
            BoardInUse(season_id=season.id, board_id=board_id, epoch=season.open_epoch, number=self.count)
        )

    def write(self) -> None:
        if self.added:
            BoardInUse.objects.bulk_create(self.added)
