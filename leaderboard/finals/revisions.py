"""Reads a season's revisions: which there are, who placed where, what changed, and which was paid."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db import ProgrammingError, transaction
from msgspec import UNSET, Struct

from leaderboard.finals import chunks, rows
from leaderboard.finals.csv_format import Placing
from leaderboard.index.boards import Erased
from leaderboard.models import Final, FinalChange, Payout, PayoutVoid
from scores.corrections.parsing import MAX_REASON
from seasons import audit
from seasons.boards import MAIN
from seasons.common import raw_sql, values
from seasons.common.errors import NotFound, Problem
from seasons.common.retries import retry
from seasons.models import Season

MAX_REFERENCE = 200


class Move(Struct):
    """`old` is null for a player who entered, `new` for one who left."""

    player_id: str
    old: Placing | None
    new: Placing | None
    erased: Erased = UNSET


class InRevision(NamedTuple):
    final: Final
    placing: Placing | None


def newest(season: Season) -> Final | None:
    return season.finals.order_by("-revision").first()


def get(season: Season, revision: int | None) -> Final:
    """That revision or, if `revision` is None, the newest."""
    final = newest(season) if revision is None else season.finals.filter(revision=revision).first()
    if final is None:
        raise NotFound("revision_not_found", f"season {season.slug} has no such final revision.", field="revision")
    return final


def showing(season: Season, epoch: int) -> Final | None:
    """The first revision that includes an epoch."""
    return season.finals.filter(version__gte=epoch).order_by("revision").first()


def tiers_of(final: Final, board_id: str) -> list[dict[str, Any]]:
    """The other boards' tiers cannot change once the final is fixed, so only those of `main` are kept with it."""
    return list(final.tiers if board_id == MAIN else final.season.board_rules.get(board_id).tiers)


def moves(
    older: Final, newer: Final, *, after: str = "", limit: int, tiers_only: bool = False, board_id: str = MAIN
) -> list[Move]:
    """The players who entered, left, or changed score, tier or move between two revisions, in order of id."""
    params = {"season": newer.season_id, "older": older.revision, "newer": newer.revision, "tiers_only": tiers_only}
    sql = raw_sql.load("leaderboard.finals", "final_changes")
    found = raw_sql.rows(sql, {**params, "board": board_id, "after": after, "limit": limit})
    old, new = chunks.Finder(older, board_id), chunks.Finder(newer, board_id)
    return [Move(player, old.find(player, *both[:3]), new.find(player, *both[3:])) for player, *both in found]


def changed_boards(older: Final, newer: Final, *, after: str = "", limit: int) -> list[str]:
    """The boards on which a revision after `older` changed anything, in order of id."""
    between = FinalChange.objects.filter(
        season_id=newer.season_id, revision__range=(older.revision + 1, newer.revision)
    )
    return list(
        between.filter(board_id__gt=after).order_by("board_id").values_list("board_id", flat=True).distinct()[:limit]
    )


def placings(season: Season, player_id: str, board_id: str = MAIN) -> list[InRevision]:
    """A player's line in each revision, oldest first."""
    # The newest revision's table is missing if an amendment has just replaced it.
    return retry(lambda: _placings(season, player_id, board_id), on=ProgrammingError, times=2)


def boards_of(season: Season, player_id: str) -> list[str]:
    """The boards on which some revision has the player."""

    def ask() -> list[str]:
        if not (final := newest(season)):
            return []
        sql = (
            f"SELECT board_id FROM {rows.table(season.pk, final.revision)} WHERE player_id = %(player)s UNION "
            "SELECT board_id FROM leaderboard_finalchange WHERE season_id = %(season)s AND player_id = %(player)s"
        )
        return sorted(board_id for (board_id,) in raw_sql.rows(sql, {"season": season.pk, "player": player_id}))

    return retry(ask, on=ProgrammingError, times=2)


def _placings(season: Season, player_id: str, board_id: str) -> list[InRevision]:
    finals = list(season.finals.order_by("-revision"))
    if not finals:
        return []
    sql = f"SELECT score, achieved_at, tiebreakers FROM {rows.table(season.pk, finals[0].revision)} "
    own = {"player_id": player_id, "board_id": board_id}
    newest_row = raw_sql.rows(sql + "WHERE player_id = %(player_id)s AND board_id = %(board_id)s", own)
    standing = newest_row[0] if newest_row else (None, None, None)
    changes = {change.revision: change for change in FinalChange.objects.filter(season=season, **own)}
    found = []
    for final in finals:
        if final is not finals[0] and (change := changes.get(final.revision + 1)):
            standing = (change.old_score, change.old_achieved_at, change.old_tiebreakers)
        found.append(InRevision(final, chunks.Finder(final, board_id).find(player_id, *standing)))
    return found[::-1]


def names_erased_player(final: Final) -> bool:
    def ask() -> bool:
        table = rows.table(final.season_id, get(final.season, None).revision)
        params = {"season": final.season_id, "revision": final.revision, "cutoff": final.season.cutoff}
        return bool(raw_sql.scalar(raw_sql.load("leaderboard.finals", "has_erased_player").format(table=table), params))

    return retry(ask, on=ProgrammingError, times=2)  # An amendment may just have replaced the newest rows.


def payouts(season: Season) -> list[Payout]:
    """The payouts from all the season's revisions, oldest first, without the voided ones."""
    return list(Payout.objects.filter(final__season=season).select_related("final").order_by("id"))


def lock_payouts(season: Season) -> None:
    """Until the transaction ends, nobody else records or voids a payout of this season."""
    season.finals.select_for_update(no_key=True).get(revision=1)


@transaction.atomic
def record_payout(final: Final, reference: str, *, actor: str, now: datetime) -> tuple[Payout, bool]:
    """Give the payout, and whether it is new."""
    values.required_text(reference, "reference", MAX_REFERENCE)
    lock_payouts(final.season)
    payout, new = Payout.with_voided.get_or_create(
        final=final, reference=reference, defaults={"actor": actor, "created_at": now}
    )
    if new:
        audit.record("payout.recorded", actor=actor, season=final.season, revision=final.revision, reference=reference)
    elif hasattr(payout, "void"):
        raise Problem("payout_voided", "names a payout that was voided. Use a new reference.", field="reference")
    return payout, new


@transaction.atomic
def void_payout(final: Final, reference: str, *, reason: str, actor: str, now: datetime) -> tuple[PayoutVoid, bool]:
    """Give the record that voids the payout, and whether it is new."""
    values.required_text(reference, "reference", MAX_REFERENCE)
    values.required_text(reason, "reason", MAX_REASON)
    lock_payouts(final.season)
    payout = Payout.with_voided.filter(final=final, reference=reference).first()
    if payout is None:
        raise NotFound("payout_not_found", f"revision {final.revision} has no such payout.", field="reference")
    fields = {"reason": reason, "actor": actor, "created_at": now}
    void, new = PayoutVoid.objects.get_or_create(payout=payout, defaults=fields)
    if new:
        facts: dict[str, Any] = {"revision": final.revision, "reference": reference, "reason": reason}
        audit.record("payout.voided", actor=actor, season=final.season, **facts)
    return void, new
