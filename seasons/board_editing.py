"""Adds or changes one entry in a list of boards, and says which rules of a board or a league are settled."""

from collections.abc import Iterator, Mapping
from typing import Any

from seasons import board_changes, boards
from seasons.boards import MAIN, RANKED_OR_FORMATTED
from seasons.common.errors import Invalid
from seasons.models import BoardInUse, Season, Series, State

SERIES_OPTS_IN = "The series has boards for good. From its next season on, each final's CSV file has more columns."


def with_entry(item: Season | Series, key: str, rules: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The whole list, with these rules set on the entry `key`. An error names the rule alone."""
    listed = item.board_rules.listed
    try:
        return boards.clean(list({**listed, key: {**listed.get(key, {}), **rules, "board_id": key}}.values()))
    except Invalid as error:
        raise Invalid(error.message, field=error.field.rpartition("].")[2]) from None


def played(season: Season, listed: Mapping[str, object], key: str) -> Iterator[str]:
    """The boards with results that take their rules from the entry `key` of `listed`."""
    in_use = BoardInUse.objects.filter(season=season, board_id__startswith=key.removesuffix("*"))
    board_ids = in_use.order_by("board_id").values_list("board_id", flat=True)
    return (board_id for board_id in board_ids if boards.listed_as(listed, board_id) == key)


def settled_rules(season: Season, key: str) -> dict[str, str]:
    """The rules of `main`, or of a listed entry, that can no longer change, each with the reason."""
    settled: dict[str, str] = {}
    if key == MAIN:
        if board_changes.main_has_results(season):
            owner = "The season" if season.boards is None else "The board main"
            settled = dict.fromkeys(RANKED_OR_FORMATTED, f"{owner} has results.")
    elif first := next(played(season, season.board_rules.listed, key), None):
        settled = dict.fromkeys(RANKED_OR_FORMATTED, f"The board {first} has results.")
    if season.high_water is not None:
        made = "The final has been made." if season.state == State.FINAL else "The final is being made."
        settled = dict.fromkeys((*RANKED_OR_FORMATTED, "tiers", "min_score", "max_score", "max_attempts"), made)
    rules = season.board_rules.main if key == MAIN else season.board_rules.entry(key)
    if season.archived_at and not rules.show_metadata:
        settled["show_metadata"] = "The metadata is in the season's archive."
    return settled


def why_league_is_settled(season: Season) -> str:
    """Empty if the season's league can still be set or changed."""
    if season.high_water is not None:
        return "The final is fixed."
    has_results = BoardInUse.objects.filter(season=season).exists() or board_changes.main_has_results(season)
    return "The season has results." if has_results else ""


def why_no_new_board(item: Season | Series) -> str:
    """Empty if a board can be added."""
    if isinstance(item, Series):
        return ""
    if item.boards is None:
        return "This season was created without boards, so it cannot gain any."
    if item.high_water is not None:
        return "The final is fixed, so no board can be added."
    if item.series_id and item.state == State.SCHEDULED:
        return "Until it starts, this season takes its boards from its series. Add the board there."
    return ""


def consequences_of_adding(item: Season | Series, key: str) -> list[str]:
    what = f"The pattern {key}" if key.endswith("*") else f"The board {key}"
    told = [f"{what} can never be removed from {item}, and its id cannot be changed."]
    if isinstance(item, Season):
        if first := next(played(item, {**item.board_rules.listed, key: {}}, key), None):
            told.append(f"Boards that already have results, such as {first}, take their range and tiers from it.")
    elif item.boards is None:
        told.append(SERIES_OPTS_IN)
    return told
