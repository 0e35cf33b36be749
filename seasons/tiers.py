"""Reward tiers. A player gets the first tier that fits their global rank, so players tied on a boundary all get it."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import ceil
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from seasons.common import values
from seasons.common.errors import Invalid

MAX_TIERS = 100


class Tier(values.Body, omit_defaults=True):
    """A name, and one or more conditions that must all hold."""

    name: Annotated[str, Meta(examples=["gold"])]
    max_rank: Annotated[int, Meta(ge=1, le=values.MAX_INTEGER)] | None = None
    top_percent: Annotated[int, Meta(gt=0, le=100)] | Annotated[float, Meta(gt=0, le=100)] | None = None
    score: values.Score | None = None


class Bound(NamedTuple):
    """A tier on a board of known size."""

    name: str
    last_rank: int
    score: int | None


def clean(data: object) -> list[dict[str, Any]]:
    try:
        tiers = values.convert(data, list[Tier])
    except Invalid as error:
        raise Invalid(error.detail, field="tiers") from None
    if len(tiers) > MAX_TIERS:
        raise Invalid(f"at most {MAX_TIERS}.", field="tiers")
    for number, tier in enumerate(tiers):
        check(tier, f"tiers[{number}]")
    return [msgspec.to_builtins(tier) for tier in tiers]


def check(tier: Tier, path: str = "") -> None:
    """An error's field starts with `path`, and is only that if the tier has no condition."""
    values.identifier(tier.name, f"{path}.name" if path else "name")
    if tier.max_rank is None and tier.top_percent is None and tier.score is None:
        raise Invalid("give it max_rank, top_percent or score.", field=path)


def conditions(tier: Mapping[str, Any], order: str, text: Callable[[int], str] = "{:,}".format) -> str:
    """A tier's conditions in words, whatever the size of the board. `text` shows a score."""
    if tier == {"name": tier["name"], "top_percent": 100}:
        return "Everyone else"
    wording = {
        "max_rank": "top {:,}",
        "top_percent": "top {}%",
        "score": "{} or more" if order == "desc" else "{} or less",
    }
    shown = {**tier, "score": text(tier["score"])} if "score" in tier else tier
    return " and ".join(words.format(shown[field]) for field, words in wording.items() if field in tier).capitalize()


def bounds(tiers: Sequence[dict[str, Any]], total: int) -> list[Bound]:
    return [
        Bound(
            tier["name"],
            min(tier.get("max_rank", total), _share(tier.get("top_percent", 100), total)),
            tier.get("score"),
        )
        for tier in tiers
    ]


@lru_cache(1024)
def _share(percent: float, total: int) -> int:
    # The percentage is read as a decimal, so that 0.3% of 1,000 is 3 and not 2.999...
    return Fraction(str(percent)) * total // 100


def smallest_board(percent: float) -> int:
    """How many players a board needs before its top `percent` holds anyone."""
    return ceil(100 / Fraction(str(percent)))


def tier_of(tiers: Sequence[dict[str, Any]], *, order: str, rank: int, total: int, score: int) -> str | None:
    return first_that_fits(bounds(tiers, total), order, rank, score)


def first_that_fits(tiers: Sequence[Bound], order: str, rank: int, score: int) -> str | None:
    for name, last_rank, needed in tiers:
        if rank <= last_rank and (needed is None or (score >= needed if order == "desc" else score <= needed)):
            return name
    return None
