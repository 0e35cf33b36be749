"""Pages through a season's boards, or through one player's. `main` comes first, and the others by id.

A page follows the place `after`, which is None at the start and otherwise a `boards.sort_name`.
"""

from leaderboard.index.ranks import Member
from leaderboard.reads.snapshots import Snapshot
from seasons.boards import MAIN, sort_name
from seasons.common import paging
from seasons.common.paging import Page


def boards(at: Snapshot, *, prefix: str = "", after: str | None = None, limit: int) -> Page[Snapshot, str]:
    """Every board that is listed by its id or has had an entry. Their totals have been counted."""

    def fetch(count: int) -> list[str]:
        declared = (b for b in at.season.board_rules.declared if after is None or sort_name(b) > after)
        in_use = at.world.boards_in_use(prefix, after or "", count)
        return sorted({*in_use, *(board_id for board_id in declared if board_id.startswith(prefix))}, key=sort_name)

    board_ids, last = paging.page(fetch, limit, sort_name)
    found = [at.on(board_id) for board_id in board_ids]
    at.board.members_on({view.board: [] for view in found})
    return Page(found, last)


def ranks(
    at: Snapshot, player_id: str, *, prefix: str = "", after: str | None = None, limit: int
) -> Page[tuple[Snapshot, Member], str]:
    """The boards on which the player is ranked, each with their place. A page may be short before the end."""
    on_main = after is None and MAIN.startswith(prefix) and at.board.members([player_id])[0].rank is not None
    others, last = at.world.boards_of(player_id, prefix, after or "", limit - on_main)
    views = [at.on(board_id) for board_id in [MAIN] * on_main + others]
    places = zip(views, at.board.members_on({view.board: [player_id] for view in views}), strict=True)
    return Page([(view, member) for view, (member,) in places if member.rank], last)
