"""A league's rules: its divisions, its cohorts, and who moves up or down. No Django."""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from seasons.boards import MAIN, Boards
from seasons.common import values
from seasons.common.errors import Invalid, NotFound

MAX_DIVISIONS = 20
MAX_COHORT = 200

Move = Literal["up", "stay", "down"]
Places = Annotated[int, Meta(ge=0, le=MAX_COHORT)]


class DivisionBody(values.Body, omit_defaults=True):
    """A division with zones of its own."""

    name: Annotated[str, Meta(examples=["gold"])]
    promote: Places | None = None
    relegate: Places | None = None


class LeagueBody(values.Body):
    divisions: Annotated[
        list[str | DivisionBody],
        Meta(min_length=1, max_length=MAX_DIVISIONS, description="From the lowest up.", examples=[["bronze", "gold"]]),
    ]
    cohort_size: Annotated[int, Meta(ge=2, le=MAX_COHORT)] = 30
    promote: Annotated[Places, Meta(description="The ranks of a cohort that go up.")] = 0
    relegate: Annotated[Places, Meta(description="The last places of a cohort, which go down.")] = 0
    board_id: str = MAIN


class Division(NamedTuple):
    name: str
    promote: int
    relegate: int
    above: str | None
    below: str | None

    def move(self, rank: int, ranked: int) -> Move:
        """For a rank in a cohort with so many ranked players. A tie on either line favours the players."""
        if rank <= self.promote:
            return "up" if self.above else "stay"
        return "down" if self.below and rank > ranked - self.relegate else "stay"

    def after(self, move: str | None) -> str:
        return (self.above if move == "up" else self.below if move == "down" else None) or self.name


class League:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.board_id: str = stored["board_id"]
        self.cohort_size: int = stored["cohort_size"]
        listed: list[dict[str, Any]] = [
            stored | ({"name": item} if isinstance(item, str) else item) for item in stored["divisions"]
        ]
        names = [None, *(item["name"] for item in listed), None]
        self.divisions = {
            item["name"]: Division(item["name"], item["promote"], item["relegate"], names[place + 2], names[place])
            for place, item in enumerate(listed)
        }
        self.lowest: str = listed[0]["name"]

    def cohort_id(self, division: str, seat_number: int) -> str:
        """A division's seats count from 0, and its cohorts from 1."""
        return f"{division}-{seat_number // self.cohort_size + 1}"


def of(season: Any) -> League:
    """The league of a season or a series."""
    if season.league is None:
        raise NotFound("league_not_found", "this season has no league.", field="season_id")
    return League(season.league)


def clean(data: object, boards: Boards | None = None) -> dict[str, Any]:
    """The stored form of a league. With `boards`, its board must be one of them."""
    try:
        body = values.convert(data, LeagueBody)
    except Invalid as error:
        raise Invalid(error.message, field=f"league.{error.field}".removesuffix(".")) from None
    stored: dict[str, Any] = msgspec.to_builtins(body)
    league = League(stored)
    if len(league.divisions) < len(body.divisions):
        raise Invalid("give each division a name of its own.", field="league.divisions")
    for division in league.divisions.values():
        values.identifier(division.name, "league.divisions")
        if division.promote + division.relegate > league.cohort_size:
            zones = f"{division.promote} go up and {division.relegate} go down"
            raise Invalid(f"in {division.name!r}, {zones}, but a cohort has {league.cohort_size}.", field="league")
    if boards and not boards.find(league.board_id):
        raise Invalid(f"there is no board {league.board_id[:80]!r}.", field="league.board_id")
    return stored
