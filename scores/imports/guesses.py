"""Guesses which column is which, from the headers and the first rows. A guess is only ever shown, never acted on."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from zoneinfo import ZoneInfo

from scores.imports import columns, numbers, times
from scores.imports.rows import BadValue
from seasons.boards import Boards

# The usual headers of each field, as `columns.letters` spells them, the likeliest first.
USUAL = {
    "player_id": "userid steamid accountid uid player playername username user gamertag nickname nick handle name "
    "fullname team teamname athlete runner driver golfer competitor participant spieler joueur jugador nom nombre",
    "score": "highscore totalscore totalpoints points pts total punkte puntos result rating elo officialtime chiptime "
    "nettime finishtime laptime besttime time zeit duration best topar strokes winnings",
    "finished_at": "timestamp datetime date playedat submittedat createdat datum fecha time",
    "display_name": "name playername username nickname fullname",
    "region": "country countrycode nation nationality",
    "match_id": "match gameid",
    "board_id": "board leaderboard",
}
NOT_SCORES = "rank position pos place platz no nr number id bib age year season officialrank"
_RANKS = {field: names.split() for field, names in USUAL.items()}
_KNOWN = {*" ".join([*USUAL.values(), NOT_SCORES]).split(), *columns.BY_LETTERS}


def is_usual_name(name: str) -> bool:
    return columns.letters(name) in _KNOWN


def guess(names: Sequence[str], rows: Sequence[Sequence[str]], found: dict[str, int], boards: Boards) -> dict[str, int]:
    """The places of the fields that are not `found` yet."""
    words, places = list(map(columns.letters, names)), dict(found)
    cells = [[row[at] for row in rows if row[at]] for at in range(len(names))]
    tests: dict[str, Callable[[str], bool]] = {"score": numbers.is_score, "finished_at": _is_time}

    def mostly(test: Callable[[str], bool], at: int) -> bool:
        return 2 * sum(map(test, cells[at])) >= len(cells[at]) > 0

    def take(field: str, candidates: Sequence[int]) -> None:
        free = (at for at in candidates if at not in places.values() and mostly(tests.get(field, bool), at))
        if field not in places and (at := next(free, None)) is not None:
            places[field] = at

    if any(field.startswith(columns.ONE_OF_SEVERAL) for field in found):
        places["score"] = -1
    for name in [] if "tiebreakers" in found else tiebreaker_names(boards):
        take(f"tiebreakers.{name}", [at for at, word in enumerate(words) if word == columns.letters(name)])
    for field, usual in _RANKS.items():
        if field != "board_id" or boards.listed:
            take(field, [words.index(word) for word in usual if word in words])
    others = [at for at, word in enumerate(words) if word and word not in NOT_SCORES.split()]
    take("finished_at", [at for at in others if "date" in words[at]])
    take("score", [at for at in others if "score" in words[at] or "point" in words[at]])
    take("score", [at for at in others if not numbers.is_score(names[at])])
    take("player_id", [at for at in others if not mostly(numbers.is_score, at) and not mostly(_is_time, at)])
    take("player_id", [at for at, word in enumerate(words) if word in ("id", "bib")])
    return {field: at for field, at in places.items() if field not in found and at >= 0}


def tiebreaker_names(boards: Boards) -> list[str]:
    return list(dict.fromkeys(column.name for rules in (boards.main, *boards.entries) for column in rules.tiebreakers))


def needs_zone(cells: Sequence[str]) -> bool:
    return any(_is_time(cell) and not _is_time(cell, None) for cell in cells)


def _is_time(text: str, zone: str | None = "UTC") -> bool:
    for order in ("dmy", "mdy"):
        with suppress(BadValue):
            return bool(times.parse(text, ZoneInfo(zone) if zone else None, order, lambda: None))
    return False
