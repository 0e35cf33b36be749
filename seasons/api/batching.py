"""How a viewset works with the asynchronous front, which merges requests and lets them wait. No Django.

The front leaves `ITEMS` and `MAY_WAIT` in the WSGI environment. Without a front, both are absent.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from seasons.common.errors import NotFound

# The item of each merged request. The view leaves a reply for each under PARTS: its body, or a Problem.
ITEMS = "rankbook.items"
PARTS = "rankbook.parts"
# True while the request may still wait for a version. A view that wants it to wait leaves a Wait under WAIT.
MAY_WAIT = "rankbook.may_wait"
WAIT = "rankbook.wait"


class Item(Enum):
    """The one thing in which requests may differ, and still be answered by one call of their action."""

    NOTHING = auto()
    PLAYER = auto()  # and the board
    BODY = auto()


class Asked(NamedTuple):
    """The item of a request about a player. Without a `board_id`, the query says which board is meant."""

    player_id: str
    board_id: str | None = None


class Wait(NotFound):
    """In place of a reply to a request whose version is not published. `current_version` tells when to ask again."""

    def __init__(self, season_id: str, version: int, current_version: Callable[[], int]) -> None:
        super().__init__("version_not_found", f"{version} is not published yet.", field="min_version")
        self.season_id = season_id
        self.version = version
        self.current_version = current_version
