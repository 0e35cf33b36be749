"""Which changes a season's boards and league may undergo. Call these under the season's exclusive lock."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

from seasons.boards import MAIN, RANKED_OR_FORMATTED, BoardRules, Boards
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.leagues import League
from seasons.models import BoardInUse, Rules, Season, Series


def check(item: Season | Series, old: Mapping[str, Any], *, may_opt_in: bool = False) -> None:
    """`item` has its new rules, and `old` the earlier value of each field that was changed."""
    if not old.keys() & set(Rules.BOARD_FIELDS):
        return
    earlier = copy(item)
    for field, value in old.items():
        setattr(earlier, field, value)
    before, after = Boards(earlier), Boards(item)
    if removed := before.listed.keys() - after.listed.keys():
        detail = f"lacks {min(removed)!r}. Send the whole list: a board is never removed."
        raise Problem("board_removed", detail, field="boards")
    if earlier.boards is not None and item.boards is None:
        raise Problem("board_removed", "cannot go back to null.", field="boards")
    if "league" in old:
        _check_league(item, old["league"])
    if isinstance(item, Series):
        return
    if earlier.boards is None and item.boards is not None and not may_opt_in:
        detail = "this season was created without boards, so it cannot gain any. Create one with `boards`."
        raise Problem("boards_not_enabled", detail, field="boards")
    if item.high_water is not None:
        _check_final_stays(item, before, after)
    for board_id, field in _conflicts(item, before, after):
        detail = f"the board {board_id!r} has results, so its {field} cannot change."
        raise Problem("board_has_results", detail, field=field if board_id == MAIN else "boards")


def main_has_results(season: Season) -> bool:
    return bool(raw_sql.scalar(raw_sql.load("seasons", "main_has_results"), {"season": season.pk}))


def _check_league(item: Season | Series, old: dict[str, Any] | None) -> None:
    if isinstance(item, Series):
        if old and item.league and (gone := League(old).divisions.keys() - League(item.league).divisions.keys()):
            raise Problem("division_removed", f"lacks {min(gone)!r}, and players may be in it.", field="league")
    elif item.high_water is not None:
        raise Problem("season_closed", "cannot change once the final is fixed.", field="league")
    elif BoardInUse.objects.filter(season=item).exists() or main_has_results(item):
        raise Problem("season_has_results", f"cannot change, as {item.slug} has results.", field="league")


def _difference(old: BoardRules | None, new: BoardRules, fields: tuple[str, ...]) -> str | None:
    return next((field for field in fields if old and getattr(old, field) != getattr(new, field)), None)


def _conflicts(season: Season, before: Boards, after: Boards) -> Iterator[tuple[str, str]]:
    """The boards with results that would be ranked or formatted in another way, each with the rule that differs."""
    field = _difference(before.main, after.main, RANKED_OR_FORMATTED)
    if field and main_has_results(season):
        yield MAIN, field
    in_use = BoardInUse.objects.filter(season=season).values_list("board_id", flat=True)
    for key, entry in after.listed.items():
        if entry == before.listed.get(key):
            continue
        fitting = in_use.filter(board_id__startswith=key[:-1]) if key.endswith("*") else in_use.filter(board_id=key)
        for board_id in fitting:
            if field := _difference(before.find(board_id), after.get(board_id), RANKED_OR_FORMATTED):
                yield board_id, field


def _check_final_stays(season: Season, before: Boards, after: Boards) -> None:
    """Every revision is made, and checked, with the boards and tiers that the first one had."""
    pairs = [(before.entry(key), after.entry(key)) for key in before.listed]
    changed = any(_difference(old, new, (*RANKED_OR_FORMATTED, "tiers")) for old, new in pairs)
    if changed or len(after.listed) > len(pairs) or _difference(before.main, after.main, RANKED_OR_FORMATTED):
        detail = "the final is fixed, so boards cannot be added, or be ranked, formatted or tiered in another way."
        raise Problem("season_closed", detail, field="boards")
    newly_shown = any(new.show_metadata > old.show_metadata for old, new in [(before.main, after.main), *pairs])
    if season.archived_at and newly_shown:
        detail = "the metadata is in the season's archive. Run `rankbook restore_season` first."
        raise Problem("season_archived", detail, field="show_metadata")
