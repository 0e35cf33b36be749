"""Which field a column's name, or a JSON key, stands for: the one that the user chose, or else that of its name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from scores.imports.rows import Unreadable, shown

REQUIRED = ("player_id", "score")
IDS = ("player_id", "event_id", "match_id", "region", "board_id")
FIELDS = (*IDS, "score", "finished_at", "achieved_at", "display_name", "tiebreakers")
BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}
# One value of a result's tiebreakers or metadata.
PART = re.compile(r"(tiebreakers|metadata)\.(.+)", re.IGNORECASE)
# Where several columns hold scores, each is found under this prefix and its name.
ONE_OF_SEVERAL = "score:"
# Besides player_id and score, only Rankbook's own exports have all of these.
EXPORTED = {"position", "rank", "achieved_at", "tier"}


class Choices(NamedTuple):
    """`named` pairs a field with its column, or with "" to leave it out. Each of the `several` holds scores."""

    named: tuple[tuple[str, str], ...] = ()
    several: tuple[str, ...] = ()

    def wanted(self) -> dict[str, str]:
        named = {field: name for field, name in self.named if name}
        return named | {ONE_OF_SEVERAL + name: name for name in self.several}

    def required(self) -> list[str]:
        """The fields that have to be found by their own name."""
        given = self.wanted().keys() | ({"score"} if self.several else set())
        return [field for field in REQUIRED if field not in given]


NO_CHOICES = Choices()


def letters(name: str) -> str:
    """`Player ID`, `playerId` and `player_id` are one name."""
    return re.sub(r"[\W_]", "", name).casefold()


@lru_cache(maxsize=256)
def field_of(name: str) -> str | None:
    if part := PART.fullmatch(name):
        return f"{part[1].lower()}.{part[2]}"
    return BY_LETTERS.get(letters(name))


def labels(names: Sequence[str]) -> list[str]:
    """A name for each column that no other has. One that is empty or repeated gets its number, as in `Time#4`."""
    names = [" ".join(name.split()) for name in names]
    count = Counter(names)
    return [name if name and count[name] == 1 else f"{name}#{at}" for at, name in enumerate(names, 1)]


def place_of(name: str, among: Sequence[str]) -> int | None:
    """The very name, or else the only one that differs from it in case, spaces or punctuation."""
    if name in among:
        return among.index(name)
    alike = [at for at, other in enumerate(among) if letters(other) == letters(name)]
    return alike[0] if len(alike) == 1 and letters(name) else None


def locate(names: Sequence[str], line: int, choices: Choices = NO_CHOICES) -> dict[str, int]:
    """Where each field stands among the names."""
    known, places = labels(names), dict[str, int]()
    for wanted, name in choices.wanted().items():
        if (at := place_of(name, known)) is not None:
            # The file's own spelling, as it becomes a match_id or a board.
            places[ONE_OF_SEVERAL + known[at] if wanted.startswith(ONE_OF_SEVERAL) else wanted] = at
    taken, settled = set(places.values()), {field for field, _ in choices.named}
    settled |= {"score"} if choices.several else set()
    settled |= {"achieved_at"} if "finished_at" in settled else set()
    for place, name in enumerate(names):
        field = field_of(name)
        if not field or field in settled or (place in taken and field != "player_id"):
            continue
        if field in places:
            raise Unreadable(
                line,
                f"{field} is given twice, as {shown(known[places[field]])} and {shown(known[place])}; "
                "choose one with --column, or rename one",
            )
        places[field] = place
    # An export has achieved_at where a result has finished_at.
    if "achieved_at" in places:
        places.setdefault("finished_at", places.pop("achieved_at"))
    return places
