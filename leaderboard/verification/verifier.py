"""Records a run of checks, and compares the standings and the seats with `scores.ledger.recompute.table`."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from leaderboard.leagues import seat_checks
from leaderboard.models import Verification
from scores.ledger import recompute
from seasons.models import Season


class Check(Struct):
    name: str
    passed: bool
    detail: str


def record(season: Season, purpose: str, version: int, checks: Sequence[Check]) -> Verification:
    passed = all(check.passed for check in checks)
    return Verification.objects.create(
        season=season, purpose=purpose, version=version, passed=passed, checks=msgspec.to_builtins(checks)
    )


def equal(name: str, found: object, expected: object) -> Check:
    return Check(name, found == expected, f"{found}" if found == expected else f"{found}, but should be {expected}")


def none_wrong(name: str, wrong: Sequence[str], checked: str) -> Check:
    return Check(name, not wrong, f"{len(wrong):,} wrong, such as {wrong[0]!r}" if wrong else checked)


def standings(season: Season, version: int) -> Check:
    count, example = 0, ""
    for players in recompute.damaged(season, version):
        count, example = count + len(players), players[0]
    return Check("standings", not count, f"{count:,} wrong, such as {example!r}" if count else "all follow the ledger")


def seats(season: Season, version: int) -> list[Check]:
    """One check for a league, and none for any other season."""
    if season.league is None:
        return []
    return [none_wrong("seats", seat_checks.wrong_seats(season, version), "all follow the ledger and the finals")]
