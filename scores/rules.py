"""How results become a standing, and when one is refused. Pure: no Django, no clock, no store."""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from seasons.common.errors import Invalid, Problem
from seasons.common.values import MAX_INTEGER, rfc3339


class SeasonRules(Protocol):
    @property
    def order(self) -> str: ...
    @property
    def policy(self) -> str: ...
    @property
    def min_score(self) -> int: ...
    @property
    def max_score(self) -> int: ...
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


class Standing(Struct, frozen=True, gc=False):
    score: int | None = None
    achieved_at: datetime | None = None
    event_id: str | None = None  # `latest` only: breaks a tie between equal times
    nonzero: bool = False  # `sum` only: whether any counted result was not zero
    region: str | None = None
    banned: bool = False
    score_version: int = 0
    correction_id: str | None = None  # of the last revoke or set_score

    @property
    def shown_score(self) -> int | None:
        return None if self.banned else self.score


class Reply(Struct, frozen=True, gc=False):
    """What became of a result. `score` and `region` are those of the player's standing."""

    outcome: str
    duplicate: bool
    changed: bool
    season_id: str
    player_id: str
    score: int | None
    score_version: int | None
    visible_from_version: int | None
    region: str | None = None


class Timing(Enum):
    EARLY = auto()
    ON_TIME = auto()
    LATE = auto()


def fold(season: SeasonRules, standing: Standing, score: int, finished_at: datetime, event_id: str) -> Standing:
    """Count one more result. The order in which results are folded makes no difference."""
    current, since = standing.score, standing.achieved_at
    if season.policy == "latest":
        if since is not None and (finished_at, event_id) < (since, standing.event_id or ""):
            return standing
        return replace(standing, score=score, achieved_at=finished_at, event_id=event_id)
    if current is None or since is None:
        return replace(standing, score=score, achieved_at=finished_at, nonzero=season.policy == "sum" and score != 0)
    if season.policy == "sum":
        if score == 0:
            return standing if standing.nonzero else replace(standing, achieved_at=min(since, finished_at))
        latest = max(since, finished_at) if standing.nonzero else finished_at
        return replace(standing, score=current + score, achieved_at=latest, nonzero=True)
    sign = -1 if season.order == "desc" else 1
    if (sign * score, finished_at) < (sign * current, since):
        return replace(standing, score=score, achieved_at=finished_at)
    return standing


def cleared(standing: Standing) -> Standing:
    """The same player with no result counted."""
    return replace(standing, score=None, achieved_at=None, event_id=None, nonzero=False)


def check_total(standing: Standing, field: str) -> None:
    if standing.score is not None and abs(standing.score) > MAX_INTEGER:
        raise Invalid(f"would take the player's total past {MAX_INTEGER}.", field=field)


def check_range(season: SeasonRules, result: Result) -> None:
    field = "score" if result.sent_version is None else "best_score"
    if result.sent_version is not None and season.policy != "best":
        raise Invalid(f"this season's policy is {season.policy}. Send score instead.", field="best_score")
    if not season.min_score <= result.score <= season.max_score:
        raise Invalid(f"must be from {season.min_score} to {season.max_score} in this season.", field=field)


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
