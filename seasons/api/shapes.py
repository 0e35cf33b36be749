"""Seasons and series as the API takes and gives them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, to_builtins
from msgspec.structs import asdict

from seasons.boards import FORMAT_EXAMPLE, BoardBody, BoardRules, Decimals, Format, MaxAttempts, Tiebreaker
from seasons.common import values
from seasons.definitions import MAX_GRACE_SECONDS
from seasons.leagues import LeagueBody
from seasons.models import Rules, Season, Series
from seasons.tiers import Tier

Slug = Annotated[str, Meta(pattern=f"^{values.SLUG.pattern}$")]
Warnings = Annotated[
    list[str] | UnsetType, Meta(description="Only after a creation or an edit: rules that may not do what was meant.")
]
_RULES = (
    "name",
    *Rules.FIXED,
    *Rules.EDITABLE,
    "tiebreakers",
    "format",
    "decimals",
    "show_metadata",
    "max_attempts",
    "league",
    "test",
)
_MODEL_NAMES = {"season_id": "slug", "series_id": "slug", "next_season_id": "next_slug"}


class RulesBody(values.Body):
    name: str | UnsetType = UNSET
    order: Annotated[Literal["desc", "asc"] | UnsetType, Meta(description="Default desc; fixed at creation.")] = UNSET
    policy: Annotated[Literal["best", "latest", "sum"] | UnsetType, Meta(description="Default best; fixed.")] = UNSET
    ties: Annotated[Literal["shared", "first_to_reach"] | UnsetType, Meta(description="Default shared; fixed.")] = UNSET
    min_score: Annotated[values.Score | UnsetType, Meta(description="Default 0.")] = UNSET
    max_score: Annotated[values.Score | UnsetType, Meta(description="Default 1000000.")] = UNSET
    grace_seconds: Annotated[int, Meta(ge=0, le=MAX_GRACE_SECONDS, description="Default 60.")] | UnsetType = UNSET
    late_policy: Literal["reject", "review", "next_season"] | UnsetType = UNSET
    finalize: Literal["auto", "manual"] | UnsetType = UNSET
    tiers: list[Tier] | UnsetType = UNSET
    public: bool | UnsetType = UNSET
    test: Annotated[bool | UnsetType, Meta(description="It may be deleted whole. Default false; fixed.")] = UNSET
    tiebreakers: Annotated[list[Tiebreaker] | UnsetType, Meta(description="Up to 4, compared after the score.")] = UNSET
    format: Annotated[Format | UnsetType | None, FORMAT_EXAMPLE] = UNSET
    decimals: Decimals | UnsetType | None = UNSET
    show_metadata: Annotated[bool | UnsetType, Meta(description="Allows include=metadata. Default false.")] = UNSET
    max_attempts: Annotated[MaxAttempts | UnsetType | None, Meta(description="Results that a player may send.")] = UNSET
    league: LeagueBody | UnsetType | None = UNSET
    boards: Annotated[
        list[BoardBody] | UnsetType | None,
        Meta(description="The boards beside `main`. Only a season created with it can gain more. Send the whole list."),
    ] = UNSET

    def model_fields(self) -> dict[str, Any]:
        given = {name: value for name in self.__struct_fields__ if (value := getattr(self, name)) is not UNSET}
        for name in given.keys() & {"tiers", "tiebreakers", "boards", "league"}:
            given[name] = to_builtins(given[name])
        if "next_season_id" in given:
            given["next_season_id"] = given["next_season_id"] or ""
        return {_MODEL_NAMES.get(name, name): value for name, value in given.items()}


class SeasonEdit(RulesBody, kw_only=True):
    season_id: Slug | UnsetType = UNSET
    starts_at: values.Time | UnsetType | None = UNSET
    ends_at: values.Time | UnsetType | None = UNSET
    next_season_id: Slug | UnsetType | None = UNSET


class NewSeason(SeasonEdit, kw_only=True):
    season_id: Slug


class SeriesBody(RulesBody, kw_only=True):
    series_id: Slug | UnsetType = UNSET
    cron: str | UnsetType = UNSET
    timezone: Annotated[str | UnsetType, Meta(description="An IANA name. Default UTC.")] = UNSET
    active: Annotated[bool | UnsetType, Meta(description="While it is false, no period is made. Default true.")] = UNSET


class SeriesEdit(SeriesBody, kw_only=True):
    apply_to_running: Annotated[
        bool | UnsetType, Meta(description="Also give the changed rules to the running period. Default false.")
    ] = UNSET


class NewSeries(SeriesBody, kw_only=True):
    series_id: Slug
    cron: Annotated[str, Meta(description="daily, weekly, monthly, or five cron fields; daily at most.")]


class BoardInfo(Struct, kw_only=True):
    board_id: str
    name: str
    order: str
    policy: str
    ties: str
    min_score: int
    max_score: int
    tiers: list[Tier]
    tiebreakers: list[Tiebreaker]
    format: Annotated[str | None, FORMAT_EXAMPLE]
    decimals: int | None
    show_metadata: bool
    max_attempts: int | None


class RulesInfo(Struct, kw_only=True):
    name: str
    order: str
    policy: str
    ties: str
    min_score: int
    max_score: int
    grace_seconds: int
    late_policy: str
    finalize: str
    tiers: list[Tier]
    public: bool
    test: bool = False
    tiebreakers: list[Tiebreaker] = []
    format: Annotated[str | None, FORMAT_EXAMPLE] = None
    decimals: int | None = None
    show_metadata: bool = False
    max_attempts: int | None = None
    league: LeagueBody | None = None
    boards: Annotated[list[BoardInfo] | None, Meta(description="Null unless it was created with boards.")] = None


class SeasonInfo(RulesInfo):
    season_id: str
    state: Literal["scheduled", "open", "closing", "final"]
    starts_at: datetime | None
    ends_at: datetime | None
    cutoff_at: datetime | None
    series_id: str | None
    previous_season_id: str | None
    next_season_id: str | None
    archived_at: datetime | None
    cancelled: Annotated[bool, Meta(description="It was called off before it started, so its final is empty.")] = False
    warnings: Warnings = UNSET


class SeasonList(Struct):
    seasons: list[SeasonInfo]
    next_cursor: str | None


class SeriesInfo(RulesInfo):
    series_id: str
    cron: str
    timezone: str
    active: bool
    warnings: Warnings = UNSET


def board_info(rules: BoardRules) -> BoardInfo:
    return BoardInfo(**asdict(rules))


def _boards(rules: Season | Series) -> list[BoardInfo] | None:
    return None if rules.boards is None else [board_info(entry) for entry in rules.board_rules.entries]


def season_info(season: Season, warnings: Sequence[str] = ()) -> SeasonInfo:
    copied = (*_RULES, "state", "starts_at", "ends_at", "cutoff_at", "archived_at", "cancelled")
    return SeasonInfo(
        season_id=season.slug,
        series_id=season.series.slug if season.series else None,
        previous_season_id=season.previous_slug or None,
        next_season_id=season.next_slug or None,
        warnings=list(warnings) or UNSET,
        boards=_boards(season),
        **{name: getattr(season, name) for name in copied},
    )


def series_info(series: Series, warnings: Sequence[str] = ()) -> SeriesInfo:
    copied = (*_RULES, "cron", "timezone", "active")
    return SeriesInfo(
        series_id=series.slug,
        warnings=list(warnings) or UNSET,
        boards=_boards(series),
        **{name: getattr(series, name) for name in copied},
    )
