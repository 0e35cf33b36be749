"""Finds players by any word of their name or id, or its start, whatever its case, accents and punctuation.

The ledger's writer and some triggers keep each player's words in the table `scores_searchwords`, which has a text
search index. They are stored when a player first appears and when their name changes, so no later result pays for the
index. The SQL function `rankbook_words` splits both what is stored and what is typed.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from scores.models import StandingRow
from seasons.boards import MAIN
from seasons.common import paging, raw_sql
from seasons.common.errors import Unavailable
from seasons.models import Season

MAX_WORDS = 8
FEW = 2000  # So many matches, or players, can be looked up in some milliseconds.
LOOKED_UP_AT_ONCE = 500
SEASONS_SECONDS = 5
_NEXT_FEW = """(SELECT * FROM (
    SELECT DISTINCT player_id FROM ({}) AS among WHERE player_id > %(after)s ORDER BY player_id LIMIT %(few)s
) AS few)"""


class Among(NamedTuple):
    """The players who may be found: queries with a `player_id` column, by which their tables are indexed.

    Each is run by itself, as its table may lie on other servers than the words do.
    """

    sql: str
    params: Mapping[str, object]
    more: Sequence[str] = ()

    def rows_of(self, player_ids: Sequence[str], columns: str = "player_id") -> set[raw_sql.Row]:
        select = f"SELECT DISTINCT {columns} FROM ({{}}) AS among WHERE player_id = ANY (%(ids)s::text[])"
        sql = ";".join(map(select.format, (self.sql, *self.more)))
        return set().union(*raw_sql.results(sql, {**self.params, "ids": raw_sql.text_array(player_ids)}))


class Found(NamedTuple):
    season: Season
    player_id: str
    standing: StandingRow | None  # None for a player whose every result was refused or held


def find(text: str, among: Among, *, after: str = "", limit: int, seconds: float) -> paging.Page[str, str]:
    """A page of matching ids, in order. The id that is exactly `text` comes first, on top of the first page's limit."""
    params = {**among.params, "text": text, "after": after, "few": FEW}
    too_slow = f"The search took more than {seconds:g} s. Type more of the name."
    deadline = time.monotonic() + seconds
    with raw_sql.time_limit(seconds, too_slow):
        words = raw_sql.scalar(_sql("search_start"), params)
        try:
            found = paging.page(partial(_matching, words, among, params, deadline), limit, str)
        except TimeoutError:
            raise Unavailable("query_timeout", too_slow) from None
        exact = not after and among.rows_of([text])
    return paging.Page([text, *found.rows], found.after) if exact else found


def _matching(words: list[str], among: Among, params: Mapping[str, object], deadline: float, limit: int) -> list[str]:
    if not words:
        return []
    quoted = (word.replace("\\", "\\\\").replace("'", "''") for word in list(dict.fromkeys(words))[:MAX_WORDS])
    params = {**params, "query": " & ".join(f"'{word}':*" for word in quoted), "limit": limit}
    if raw_sql.scalar(_sql("search_count"), params) > FEW:
        # Sorting many matches is slow. Usually the next few players fill the page, or are all that there are.
        next_few = " UNION ".join(map(_NEXT_FEW.format, (among.sql, *among.more)))
        [(read, players)] = raw_sql.rows(_sql("search_in_order").format(next_few=next_few), params)
        if len(players) == limit or read < FEW:
            return list(players)
    found: list[str] = []
    with closing(raw_sql.pages(_sql("search_by_word"), params, size=LOOKED_UP_AT_ONCE)) as matches:
        for page in matches:
            found += sorted(player for (player,) in among.rows_of([player for (player,) in page]))
            if len(found) >= limit:
                break
            if time.monotonic() > deadline:
                raise TimeoutError
    return found[:limit]


def _sql(name: str) -> str:
    return raw_sql.load("scores.players", name)


def first_standings(seasons: Sequence[Season], player_ids: Sequence[str]) -> list[StandingRow]:
    """One standing for each player and season: on `main` if they have a score there, or else on a board that has."""
    rows = StandingRow.objects.filter(season__in=seasons, player_id__in=player_ids, epoch__gt=0)
    order = (Q(score=None), Q(score_version=0), ~Q(board_id=MAIN))  # False comes first.
    last = (ExpressionWrapper(condition, BooleanField()) for condition in order)
    return list(rows.order_by("player_id", "season_id", *last, "board_id").distinct("player_id", "season_id"))


def in_seasons(seasons: Sequence[Season], text: str, *, after: str = "", limit: int) -> paging.Page[Found, str]:
    """Up to `limit` players, each in every season that has heard of them, newest first."""
    known = {season.pk: season for season in seasons}
    heard_of = "SELECT season_id, player_id FROM {} WHERE season_id = ANY (%(seasons)s::bigint[])"
    others = [heard_of.format("scores_lateresult"), heard_of.format("scores_refusal")]
    among = Among(heard_of.format("scores_standing") + " AND epoch > 0", {"seasons": list(known)}, others)
    players, last = find(text, among, after=after, limit=limit, seconds=SEASONS_SECONDS)
    pairs = sorted(among.rows_of(players, "player_id, season_id"), key=lambda pair: (players.index(pair[0]), -pair[1]))
    standings = {(row.player_id, row.season_id): row for row in first_standings(seasons, players)}
    found = [Found(known[season], player, standings.get((player, season))) for player, season in pairs]
    return paging.Page(found, last)
