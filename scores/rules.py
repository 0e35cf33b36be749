"""How results become a standing, and when one is refused. Pure: no Django, no clock, no store."""

from datetime import datetime, timedelta
from enum import Enum, auto
from operator import add, mul
from typing import Any, Protocol

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from seasons.boards import MAIN, BoardRules, standing_key
from seasons.common.errors import Invalid, Problem
from seasons.common.values import MAX_INTEGER, rfc3339


class ScoringRules(Protocol):
    """A board's rules, or a season's for its board `main`."""

    @property
    def order(self) -> str: ...
    @property
    def policy(self) -> str: ...
    @property
    def min_score(self) -> int: ...
    @property
    def max_score(self) -> int: ...


class SeasonRules(ScoringRules, Protocol):
    @property
    def starts_at(self) -> datetime | None: ...
    @property
    def cutoff(self) -> datetime | None: ...
    @property
    def grace_seconds(self) -> int: ...
    @property
    def high_water(self) -> int | None: ...
    @property
    def late_policy(self) -> str: ...


class Result(Struct, frozen=True, kw_only=True):
    event_id: str
    player_id: str
    score: int
    finished_at: datetime
    time_sent: bool = True  # False if finished_at is only the time of arrival
    sent_version: int | None = None  # set if the score is the sender's absolute best
    after_correction_id: str | None = None
    match_id: str | None = None
    region: str | None = None
    metadata: dict[str, Any] | None = None
    source: str | None = None  # identifies a queue's message, so that its refusal is recorded only once
    message: str = ""  # the text of that message
    board_id: str = MAIN
    tiebreakers: dict[str, int] | None = None

    @property
    def key(self) -> str:
        """Names the standing that it counts towards."""
        return standing_key(self.board_id, self.player_id)


class Standing(Struct, frozen=True, gc=False):
    score: int | None = None
    achieved_at: datetime | None = None
    event_id: str | None = None  # `latest` only: breaks a tie between equal times
    nonzero: bool = False  # `sum` only: whether any counted result was not zero
    region: str | None = None
    banned: bool = False
    score_version: int = 0
    correction_id: str | None = None  # of the last revoke, set_score or erasure
    tiebreakers: list[int] | None = None  # in the order of the board's rules

    @property
    def shown_score(self) -> int | None:
        return None if self.banned else self.score


class Reply(Struct, frozen=True, gc=False):
    """What became of a result. `score`, `region` and `tiebreakers` are those of the player's standing."""

    outcome: str
    duplicate: bool
    changed: bool
    season_id: str
    player_id: str
    score: int | None
    score_version: int | None
    visible_from_version: int | None
    region: str | None = None
    board_id: str = MAIN
    tiebreakers: dict[str, int] | UnsetType = UNSET
    attempts_left: int | UnsetType = UNSET


class Timing(Enum):
    EARLY = auto()
    ON_TIME = auto()
    LATE = auto()


def fold(
    season: ScoringRules,
    standing: Standing,
    score: int,
    finished_at: datetime,
    event_id: str,
    tiebreakers: list[int] | None = None,
) -> Standing:
    """Count one more result. The order in which results are folded makes no difference."""
    current, since = standing.score, standing.achieved_at
    if season.policy == "latest":
        if since is not None and (finished_at, event_id) < (since, standing.event_id or ""):
            return standing
        return replace(standing, score=score, achieved_at=finished_at, event_id=event_id, tiebreakers=tiebreakers)
    adds = season.policy == "sum" and (score != 0 or any(tiebreakers or ()))
    if current is None or since is None:
        return replace(standing, score=score, achieved_at=finished_at, nonzero=adds, tiebreakers=tiebreakers)
    if season.policy == "sum":
        if not adds:
            return standing if standing.nonzero else replace(standing, achieved_at=min(since, finished_at))
        latest = max(since, finished_at) if standing.nonzero else finished_at
        totals = tiebreakers and list(map(add, standing.tiebreakers or (), tiebreakers))
        return replace(standing, score=current + score, achieved_at=latest, nonzero=True, tiebreakers=totals)
    if (_run(season, score, tiebreakers), finished_at) < (_run(season, current, standing.tiebreakers), since):
        return replace(standing, score=score, achieved_at=finished_at, tiebreakers=tiebreakers)
    return standing


def _run(board: ScoringRules, score: int, tiebreakers: list[int] | None) -> list[int]:
    """The better of two runs is the smaller."""
    if not tiebreakers:
        return [-score if board.order == "desc" else score]
    assert isinstance(board, BoardRules)
    return list(map(mul, board.signs, [score, *tiebreakers]))


def cleared(standing: Standing) -> Standing:
    """The same player with no result counted."""
    return replace(standing, score=None, achieved_at=None, event_id=None, nonzero=False, tiebreakers=None)


def check_total(standing: Standing, field: str) -> None:
    if standing.score is not None and abs(standing.score) > MAX_INTEGER:
        raise Invalid(f"would take the player's total past {MAX_INTEGER}.", field=field)
    if standing.tiebreakers and max(map(abs, standing.tiebreakers)) > MAX_INTEGER:
        raise Invalid(f"would take one of the player's totals past {MAX_INTEGER}.", field="tiebreakers")


def columns(board: BoardRules, given: dict[str, int] | None) -> list[int] | None:
    """The tie-breakers that were sent, in the order of the board's rules. All are required."""
    if not (given or board.tiebreakers):
        return None
    names = [column.name for column in board.tiebreakers]
    if not given or given.keys() != set(names):
        wanted = f"needs exactly {', '.join(names)}" if names else "has none"
        raise Invalid(f"this board {wanted}.", field="tiebreakers")
    return [given[name] for name in names]


def check_range(season: ScoringRules, result: Result) -> None:
    field = "score" if result.sent_version is None else "best_score"
    if result.sent_version is not None and season.policy != "best":
        raise Invalid(
            f"this {place(result.board_id)}'s policy is {season.policy}. Send score instead.", field="best_score"
        )
    if not season.min_score <= result.score <= season.max_score:
        raise out_of_range(season, result.board_id, field)


def place(board_id: str) -> str:
    return "season" if board_id == MAIN else "board"


def out_of_range(board: ScoringRules, board_id: str, field: str) -> Invalid:
    return Invalid(f"must be from {board.min_score} to {board.max_score} in this {place(board_id)}.", field=field)


def timing(season: SeasonRules, result: Result, now: datetime) -> Timing:
    """This goes by the clock, not by the season's state, so a scheduler that is behind changes no outcome."""
    cutoff = season.cutoff
    if season.starts_at and result.finished_at < season.starts_at:
        return Timing.EARLY
    if season.high_water is not None:
        return Timing.LATE
    if cutoff and (result.finished_at >= cutoff or now >= cutoff + timedelta(seconds=season.grace_seconds)):
        return Timing.LATE
    return Timing.ON_TIME


def check_timing(season: SeasonRules, result: Result, now: datetime) -> Timing:
    """Refuse a result that is early, or that is late in a season that keeps no late results."""
    found = timing(season, result, now)
    if found is Timing.EARLY:
        raise not_open(season)
    if found is Timing.LATE and season.late_policy == "reject":
        raise closed(season)
    return found


def not_open(season: SeasonRules) -> Problem:
    assert season.starts_at
    return Problem(
        "season_not_open", f"is before the season's start, {rfc3339(season.starts_at)}.", field="finished_at"
    )


def closed(season: SeasonRules) -> Problem:
    assert season.cutoff
    return Problem(
        "season_closed",
        f"the season takes results finished before {rfc3339(season.cutoff)}, for {season.grace_seconds} s after that.",
        field="finished_at",
    )


def correction_unseen(standing: Standing, result: Result) -> bool:
    """Whether this is a best_score that may still hold what a correction took away."""
    return result.sent_version is not None and standing.correction_id not in (None, result.after_correction_id)


def version_refusal(standing: Standing, result: Result) -> Problem | None:
    """Why a best_score that is not a repeat must be refused, or None if its score_version is acceptable."""
    assert result.sent_version is not None
    if correction_unseen(standing, result):
        code = "correction_unseen"
        detail = "this player's score was corrected. Take over the score, then send that id."
    elif result.sent_version < standing.score_version:
        code, detail = "stale_version", f"the player is already at {standing.score_version}."
    elif result.sent_version == standing.score_version:
        code, detail = "version_conflict", "was already used for another score. Send a higher one."
    else:
        return None
    current = {"score": standing.score, "score_version": standing.score_version}
    field = "after_correction_id" if code == "correction_unseen" else "score_version"
    return Problem(code, detail, field=field, **current, correction_id=standing.correction_id)
