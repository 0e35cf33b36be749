"""Adds to members what their board shows beside the score: its text, its tie-breakers and its result's metadata."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from leaderboard.finals import kept_metadata
from leaderboard.finals.csv_format import Placing
from leaderboard.index.ranks import Member
from scores.ledger import standing_metadata
from scores.ledger.standing_metadata import Metadata
from seasons.boards import BoardRules
from seasons.common.errors import Gone, Invalid
from seasons.models import Season

Shown = Sequence[Member | Placing]


def add(rules: BoardRules, members: Shown) -> None:
    for member in members if rules.tiebreakers or rules.is_formatted else ():
        if rules.tiebreakers and member.score is None:
            member.tiebreakers = None
        if rules.is_formatted:
            member.score_text = None if member.score is None else rules.text(member.score)


def check_metadata_is_shown(rules: BoardRules) -> None:
    if not rules.show_metadata:
        raise Invalid("this board does not show metadata. Set its show_metadata first.", field="include")


def add_metadata(season: Season, board_id: str, version: int, revision: int | None, members: Shown) -> None:
    ranked = {member.player_id for member in members if member.score is not None}
    found = _metadata(season, board_id, version, revision, ranked) if ranked else {}
    for member in members:
        member.metadata = found.get(member.player_id)


def _metadata(
    season: Season, board_id: str, version: int, revision: int | None, ids: Collection[str]
) -> dict[str, Metadata]:
    if revision is None:
        return standing_metadata.of_players(season, board_id, version, ids)
    with suppress(Gone):
        return standing_metadata.of_players(season, board_id, version, ids)
    return kept_metadata.of_players(season, revision, board_id, ids)
