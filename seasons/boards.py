"""A season's boards: the rules of each, and which rules a board's id leads to. No Django.

The season's own rules are those of the board `main`. Every other board is listed in `boards`, by id or by pattern.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from seasons import score_text, tiers
from seasons.common import values
from seasons.common.errors import Invalid, NotFound
from seasons.tiers import Tier

MAIN = "main"
MAX_BOARDS = 100_000  # with results, in one season
MAX_LISTED = 1000
MAX_LIST_BYTES = 256 * 2**10  # Every write to the season reads the list.
MAX_TIEBREAKERS = 4
MAX_ATTEMPTS = 1000
# These cannot change once a board has results.
RANKED_OR_FORMATTED = ("order", "policy", "ties", "tiebreakers", "format", "decimals")

Order = Literal["desc", "asc"]
Format = Literal["number", "duration"]
FORMAT_EXAMPLE = Meta(examples=["duration"])
Decimals = Annotated[int, Meta(ge=0, le=6)]
MaxAttempts = Annotated[int, Meta(ge=1, le=MAX_ATTEMPTS)]
T = TypeVar("T")


class Tiebreaker(Struct, frozen=True, forbid_unknown_fields=True):
    """A column that is compared after the score."""

    name: Annotated[str, Meta(examples=["lap"])]
    order: Order = "desc"


class Ranking(Struct, frozen=True, array_like=True):
    """The rules that put a board's standings in order."""

    order: str
    ties: str
    tiebreakers: tuple[Tiebreaker, ...] = ()


class BoardRules(Struct, frozen=True, kw_only=True, dict=True):
    board_id: str = MAIN
    name: str = ""
    order: str = "desc"
    policy: str = "best"
    ties: str = "shared"
    min_score: int = 0
    max_score: int = 1_000_000
    tiers: list[dict[str, Any]] = []
    tiebreakers: tuple[Tiebreaker, ...] = ()
    format: str | None = None
    decimals: int | None = None
    show_metadata: bool = False
    max_attempts: int | None = None

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.order, self.ties, self.tiebreakers)

    @cached_property
    def signs(self) -> list[int]:
        """For the score and then each tie-breaker, the factor that makes the better value the smaller."""
        return [-1 if order == "desc" else 1 for order in (self.order, *(t.order for t in self.tiebreakers))]

    @property
    def is_formatted(self) -> bool:
        return self.format is not None or self.decimals is not None

    def text(self, score: int) -> str:
        """The score as people read it."""
        return score_text.show(score, self.format, self.decimals or 0) if self.is_formatted else f"{score:,}"

    def named(self, columns: list[int] | None) -> dict[str, int] | None:
        """Tie-breakers are stored in the order of their rules, and shown by name."""
        return {t.name: value for t, value in zip(self.tiebreakers, columns, strict=True)} if columns else None


class BoardBody(values.Body, omit_defaults=True):
    """A board, or with a `board_id` that ends in `*` a pattern. What is left out has the default that a season has."""

    board_id: Annotated[str, Meta(examples=["track-*"])]
    name: str = ""
    order: Order = "desc"
    policy: Literal["best", "latest", "sum"] = "best"
    ties: Literal["shared", "first_to_reach"] = "shared"
    min_score: values.Score = 0
    max_score: values.Score = 1_000_000
    tiers: list[Tier] = []
    tiebreakers: list[Tiebreaker] = []
    format: Annotated[Format | None, FORMAT_EXAMPLE] = None
    decimals: Decimals | None = None
    show_metadata: bool = False
    max_attempts: MaxAttempts | None = None


class Boards:
    """Finds a board's rules, in a season or a series. A LockedSeason gives `main` only the rules that a write needs."""

    def __init__(self, season: Any) -> None:
        own = {field: getattr(season, field) for field in BoardRules.__struct_fields__ if hasattr(season, field)}
        self.main = msgspec.convert(own, BoardRules)
        self.listed: dict[str, dict[str, Any]] = {entry["board_id"]: entry for entry in season.boards or ()}
        self._rules: dict[str, BoardRules] = {MAIN: self.main}
        self._found = {MAIN: self.main}  # by a board's own id, for as many as one batch can name

    def find(self, board_id: str) -> BoardRules | None:
        """A pattern's rules keep the pattern as their `board_id`, and all of its boards share them."""
        if rules := self._found.get(board_id):
            return rules
        if not (key := listed_as(self.listed, board_id)):
            return None
        rules = self.entry(key)
        if len(self._found) <= values.MAX_BATCH:
            self._found[board_id] = rules
        return rules

    def get(self, board_id: str) -> BoardRules:
        if rules := self._found.get(board_id) or self.find(board_id):
            return rules
        raise NotFound("board_not_found", f"this season has no board {board_id[:80]!r}.", field="board_id")

    def entry(self, key: str) -> BoardRules:
        if key not in self._rules:
            self._rules[key] = msgspec.convert({"name": key, **self.listed[key]}, BoardRules)
        return self._rules[key]

    def described(self, board_id: str) -> BoardRules:
        """The rules under the board's own id. A board whose pattern has no name is named after its id."""
        rules = self.get(board_id)
        return replace(rules, board_id=board_id, name=board_id if rules.name == rules.board_id else rules.name)

    @property
    def limits_attempts(self) -> bool:
        return bool(self.main.max_attempts) or any("max_attempts" in entry for entry in self.listed.values())

    @property
    def entries(self) -> list[BoardRules]:
        return [self.entry(key) for key in self.listed]

    @property
    def declared(self) -> list[str]:
        """The boards that exist even without a result."""
        return [MAIN, *sorted(key for key in self.listed if not key.endswith("*"))]


def listed_as(listed: Mapping[str, T], board_id: str) -> str | None:
    """The key that a board's id leads to: the id itself, or else the longest pattern that fits."""
    if not listed or not values.SLUG.fullmatch(board_id):
        return None
    if board_id in listed:
        return board_id
    for end in range(len(board_id), -1, -1):
        if (key := f"{board_id[:end]}*") in listed:
            return key
    return None


def sort_name(board_id: str) -> str:
    """Boards are listed, stored and hashed in this order: `main` first, and then by id."""
    return "" if board_id == MAIN else board_id


def standing_key(board_id: str, player_id: str) -> str:
    """Names one standing within a season. A player's id holds no slash."""
    return player_id if board_id == MAIN else f"{board_id}/{player_id}"


def split_key(key: str) -> tuple[str, str]:
    board_id, _, player_id = key.rpartition("/")
    return board_id or MAIN, player_id


def clean_tiebreakers(data: object, field: str = "tiebreakers") -> list[dict[str, Any]]:
    try:
        columns = values.convert(data, list[Tiebreaker])
    except Invalid as error:
        raise Invalid(error.detail, field=field) from None
    if len(columns) > MAX_TIEBREAKERS:
        raise Invalid(f"at most {MAX_TIEBREAKERS}.", field=field)
    if not all(values.SLUG.fullmatch(column.name) for column in columns):
        raise Invalid("a name has 1 to 64 letters, digits, hyphens or underscores.", field=field)
    if len({column.name for column in columns}) < len(columns):
        raise Invalid("give each one a name of its own.", field=field)
    return [msgspec.to_builtins(column) for column in columns]


def clean(data: object) -> list[dict[str, Any]]:
    """A list of boards in its stored form, which leaves out every default."""
    if isinstance(data, list) and len(data) > MAX_LISTED:
        raise Invalid(f"at most {MAX_LISTED:,}. A pattern, such as track-*, stands for many boards.", field="boards")
    try:
        bodies = values.convert(data, list[BoardBody])
    except Invalid as error:
        raise Invalid(error.message, field=f"boards{error.field}") from None
    stored: dict[str, dict[str, Any]] = {}
    for number, body in enumerate(bodies):
        try:
            if body.board_id in stored:
                raise Invalid(f"{body.board_id!r} is listed twice.", field="board_id")
            stored[body.board_id] = _clean_one(body)
        except Invalid as error:
            raise Invalid(error.message, field=f"boards[{number}].{error.field}") from None
    if len(msgspec.json.encode(stored)) > MAX_LIST_BYTES:
        raise Invalid(f"at most {MAX_LIST_BYTES:,} bytes of JSON. Use patterns, or fewer tiers.", field="boards")
    return list(stored.values())


def _clean_one(body: BoardBody) -> dict[str, Any]:
    if body.board_id == MAIN:
        raise Invalid("`main` has the season's own rules, so it is not listed.", field="board_id")
    if body.board_id != "*" and not values.SLUG.fullmatch(body.board_id.removesuffix("*")):
        raise Invalid("use 1 to 64 letters, digits, hyphens or underscores. A pattern ends in *.", field="board_id")
    if body.min_score > body.max_score:
        raise Invalid("must not be above max_score.", field="min_score")
    name = values.text(body.name, "name", 200).strip()
    given = msgspec.to_builtins(body) | {"name": "" if name == body.board_id else name}
    tiers.clean(given.get("tiers", []))
    clean_tiebreakers(given.get("tiebreakers", []))
    defaults = BoardRules(tiebreakers=[])  # type: ignore[arg-type]
    return {field: value for field, value in given.items() if value != getattr(defaults, field)}
