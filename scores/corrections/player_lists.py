"""Turns a pasted list of players into corrections, and says which lines it leaves out and why."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, Sum

from scores.corrections import result_names
from scores.ledger import archived, series_bans
from scores.models import Correction, Entry, StandingRow
from seasons.boards import MAIN, BoardRules, standing_key
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.common.spreadsheet import unguard
from seasons.models import Season


class Ban(NamedTuple):
    at: datetime | None
    reason: str


@dataclass
class Plan:
    """`chosen` has each correction's own fields, by its standing's key, in the order pasted.

    `basis` describes, for each player, whatever would make the correction do something else if it changed. `bans` has
    the bans that an unban would lift.
    """

    chosen: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    repeats: int = 0
    basis: dict[str, str] = field(default_factory=dict)
    bans: dict[str, list[Ban]] = field(default_factory=dict)


def lines(text: str) -> list[str]:
    """Not `splitlines`, which also breaks at characters that an id may hold."""
    return [line for raw in re.split(r"[\r\n]", text.removeprefix("\ufeff")) if (line := raw.strip())]


def _spellings(cell: str) -> list[str]:
    """The cell as it was typed, and the cell without the quotes and the leading ' that a CSV file adds."""
    quoted = re.fullmatch(r'"(.+)"', cell)
    return [cell, unguard(quoted[1].replace('""', '"') if quoted else cell)]


def plan(
    season: Season,
    kind: str,
    text: str,
    *,
    results: Collection[str] = (),
    all_results: bool = False,
    allow_unknown: bool = False,
    allow_needless: bool = False,
    board_id: str | None = MAIN,
) -> Plan:
    """One player to a line. For a revoke, further tab-separated cells name that player's results, beside `results`.

    A revoke with `board_id` None reaches every board.
    """
    archived.check_not_archived(season.archived_at)
    pasted, planned = lines(text), Plan()
    planned.repeats = len(pasted) - len(set(pasted))
    cells: dict[str, set[str]] = defaultdict(set)
    for line in pasted:
        first, *rest = (cell.strip() for cell in line.split("\t"))
        cells[first].update(filter(None, rest))
    if len(cells) > values.MAX_BATCH:
        raise Invalid(f"at most {values.MAX_BATCH:,} at a time, and this list has {len(cells):,}.", field="players")
    if kind == "revoke" and not (results or all_results or any(cells.values())):
        raise Invalid("name the results to revoke, or choose all of them.", field="results")
    spellings = [spelling for cell in cells for spelling in _spellings(cell)]
    rows = StandingRow.objects.filter(season=season, player_id__in=spellings, epoch__gt=0)
    # Read before the results: one that arrives in between then makes the basis stale, instead of slipping through.
    basis = _score_bases(season, spellings, board_id) if kind == "set_score" or all_results else {}
    standings = {row.player_id: row for row in rows.distinct("player_id")}
    inherited = series_bans.inherited(season, [spelling for spelling in spellings if spelling not in standings])
    banned = {player: row.banned for player, row in standings.items()} | dict.fromkeys(inherited, True)
    wanted: dict[str, set[str]] = defaultdict(set)
    for cell, events in cells.items():
        player = next((spelling for spelling in _spellings(cell) if spelling in banned), cell)
        if why := _why_left_out(kind, player, banned.get(player), allow_unknown, allow_needless):
            planned.left_out[player] = why
        else:
            wanted[player] |= events
    if kind == "revoke":
        _choose_results(season, planned, wanted, None if all_results else set(results), allow_needless, board_id)
    else:
        planned.chosen = {standing_key(board_id or MAIN, player): {} for player in wanted}
    if kind == "set_score" or (kind == "revoke" and all_results):
        planned.basis = {player: basis.get(player, "no score, score version 0") for player in wanted}
    if kind == "unban":
        planned.bans = _bans(season, planned.chosen, inherited)
        planned.basis = {player: _ban_basis(bans) for player, bans in planned.bans.items()}
    return planned


def _score_bases(season: Season, players: Collection[str], board_id: str | None) -> dict[str, str]:
    """Every result raises the score's version, even one that leaves the score as it is."""
    rows = StandingRow.objects.filter(season=season, player_id__in=list(players))
    if board_id is None:
        totals = rows.values_list("player_id").annotate(Sum("score_version"))
        return {player: f"score versions add up to {total:,} over all boards" for player, total in totals}
    rules = season.board_rules.get(board_id)
    return {row.player_id: _score_basis(rules, row) for row in rows.filter(board_id=board_id)}


def _score_basis(rules: BoardRules, row: StandingRow) -> str:
    score = "no score" if row.score is None else f"score {rules.text(row.score)}"
    return f"{score}, score version {row.score_version}"


def _ban_basis(bans: list[Ban]) -> str:
    dates = (f"banned {values.rfc3339(ban.at)}" if ban.at else "banned in the series" for ban in bans)
    return ", ".join(dates) or "not banned"


def _bans(season: Season, players: Collection[str], inherited: series_bans.Bans) -> dict[str, list[Ban]]:
    """Each player's bans since their last unban, oldest first."""
    bans = {player: [_ban(inherited[player], None)] if player in inherited else [] for player in players}
    entries = Entry.objects.filter(season=season, player_id__in=list(players), board_id=MAIN, kind__in=["ban", "unban"])
    for entry in entries.order_by("id"):
        if entry.kind == "unban":
            bans[entry.player_id].clear()
        else:
            bans[entry.player_id].append(_ban(entry.metadata or {}, entry.recorded_at))
    return bans


def _ban(details: dict[str, Any], recorded_at: datetime | None) -> Ban:
    """A ban that a period inherits from its series has the time at which it was made in its details."""
    made_at = details.get("banned_at")
    return Ban(datetime.fromisoformat(made_at) if made_at else recorded_at, details.get("reason", ""))


def revoked_events(season: Season, players: Collection[str]) -> defaultdict[str, set[str]]:
    """By the standing's key."""
    revoked: defaultdict[str, set[str]] = defaultdict(set)
    for earlier in Correction.objects.filter(season=season, player_id__in=list(players), kind="revoke"):
        revoked[standing_key(earlier.board_id or MAIN, earlier.player_id)].update(earlier.params["event_ids"])
    return revoked


def _why_left_out(kind: str, player: str, banned: bool | None, allow_unknown: bool, allow_needless: bool) -> str:
    if banned is None:
        try:
            values.player_id(player, "Not an id")
        except Invalid as problem:
            return problem.detail
        if not allow_unknown:
            hint = " Put each id on a line of its own." if re.search(r"[,; ]", player) else ""
            return f"No such player in this season.{hint}"
    if allow_needless:
        return ""
    return {("ban", True): "Already banned.", ("unban", False): "Not banned."}.get((kind, bool(banned)), "")


def _choose_results(
    season: Season,
    planned: Plan,
    own: dict[str, set[str]],
    shared: set[str] | None,
    allow_needless: bool,
    board_id: str | None,
) -> None:
    """`shared` None means every result."""
    entries = Entry.objects.filter(season=season, player_id__in=list(own), kind="result")
    entries = entries.filter(board_id=board_id) if board_id else entries
    named = (shared or set()).union(*own.values())
    if shared is not None:
        entries = entries.filter(result_names.candidates(named) | Q(match_id__in=named))
    matches: dict[str, dict[str, dict[Any, str | None]]] = defaultdict(lambda: defaultdict(dict))
    seen: set[str | None] = set()
    for player, board, event, match in entries.values_list("player_id", "board_id", "event_id", "match_id"):
        matches[player][board][event] = match
        seen |= {match, *result_names.of(season, board, event)}
    revoked = revoked_events(season, own)
    where = f" on the board {board_id}" if board_id and season.boards is not None else ""
    for player, names in own.items():
        found = {
            standing_key(board, player): set(events)
            if shared is None
            else _named(season, board, events, names | shared)
            for board, events in sorted(matches[player].items())
        }
        fresh = {key: events if allow_needless else events - revoked[key] for key, events in found.items()}
        planned.chosen |= {key: {"event_ids": sorted(events)} for key, events in fresh.items() if events}
        if not any(fresh.values()):
            planned.left_out[player] = "Already revoked." if any(found.values()) else f"Has no such result{where}."
    if (count := len(planned.chosen)) > values.MAX_BATCH:
        detail = f"this makes {count:,} corrections, one for each player and board. At most {values.MAX_BATCH:,} fit."
        raise Invalid(detail, field="players")
    for name in sorted(named - seen):
        planned.left_out.setdefault(name, f"None of these players has this result{where}.")


def _named(season: Season, board_id: str, matches: dict[str, str | None], names: set[str]) -> set[str]:
    """A name is an event's or, where the player has no such event on this board, a match's."""
    events = {event for event in matches if result_names.of(season, board_id, event) & names}
    others = names - events
    return events | {event for event, match in matches.items() if match in others}
