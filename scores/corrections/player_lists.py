"""Turns a pasted list of players into corrections, and says which lines it leaves out and why."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q

from scores.ledger import archived, series_bans
from scores.models import Correction, Entry, StandingRow
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.common.spreadsheet import unguard
from seasons.models import Season


class Ban(NamedTuple):
    at: datetime | None
    reason: str


@dataclass
class Plan:
    """`chosen` has each player's own fields, in the order pasted.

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
) -> Plan:
    """One player to a line. For a revoke, further tab-separated cells name that player's results, beside `results`."""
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
    standings = {row.player_id: row for row in rows}
    inherited = series_bans.inherited(season, [spelling for spelling in spellings if spelling not in standings])
    banned = {player: row.banned for player, row in standings.items()} | dict.fromkeys(inherited, True)
    wanted: dict[str, set[str]] = defaultdict(set)
    for cell, events in cells.items():
        player = next((spelling for spelling in _spellings(cell) if spelling in banned), cell)
        if why := _why_left_out(kind, player, banned.get(player), allow_unknown, allow_needless):
            planned.left_out[player] = why
        else:
            planned.chosen[player] = {}
            wanted[player] |= events
    if kind == "revoke":
        _choose_results(season, planned, wanted, None if all_results else set(results), allow_needless)
    if kind == "set_score" or (kind == "revoke" and all_results):
        planned.basis = {player: _score_basis(standings.get(player)) for player in planned.chosen}
    if kind == "unban":
        planned.bans = _bans(season, planned.chosen, inherited)
        planned.basis = {player: _ban_basis(bans) for player, bans in planned.bans.items()}
    return planned


def _score_basis(row: StandingRow | None) -> str:
    """Every result raises the score's version, even one that leaves the score as it is."""
    score = "no score" if row is None or row.score is None else f"score {row.score:,}"
    return f"{score}, score version {row.score_version if row else 0}"


def _ban_basis(bans: list[Ban]) -> str:
    dates = (f"banned {values.rfc3339(ban.at)}" if ban.at else "banned in the series" for ban in bans)
    return ", ".join(dates) or "not banned"


def _bans(season: Season, players: Collection[str], inherited: series_bans.Bans) -> dict[str, list[Ban]]:
    """Each player's bans since their last unban, oldest first."""
    bans = {player: [_ban(inherited[player], None)] if player in inherited else [] for player in players}
    entries = Entry.objects.filter(season=season, player_id__in=list(players), kind__in=["ban", "unban"])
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
    revoked: defaultdict[str, set[str]] = defaultdict(set)
    for earlier in Correction.objects.filter(season=season, player_id__in=list(players), kind="revoke"):
        revoked[earlier.player_id].update(earlier.params["event_ids"])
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
    season: Season, planned: Plan, own: dict[str, set[str]], shared: set[str] | None, allow_needless: bool
) -> None:
    """A name is an event's id or, where the player has no such event, a match's. `shared` None means every result."""
    entries = Entry.objects.filter(season=season, player_id__in=list(own), kind="result")
    if shared is not None:
        named = shared.union(*own.values())
        entries = entries.filter(Q(event_id__in=named) | Q(match_id__in=named))
    matches: dict[str, dict[Any, str | None]] = defaultdict(dict)
    for player, event, match in entries.values_list("player_id", "event_id", "match_id"):
        matches[player][event] = match
    revoked = revoked_events(season, own)
    for player, names in own.items():
        asked = set(matches[player]) if shared is None else names | shared
        others = asked - set(matches[player])
        found = {event for event, match in matches[player].items() if event in asked or match in others}
        if fresh := found if allow_needless else found - revoked[player]:
            planned.chosen[player] = {"event_ids": sorted(fresh)}
        else:
            del planned.chosen[player]
            planned.left_out[player] = "Already revoked." if found else "Has no such result."
    seen = {name for events in matches.values() for pair in events.items() for name in pair}
    for name in sorted((shared or set()).union(*own.values()) - seen):
        planned.left_out.setdefault(name, "None of these players has this result.")
