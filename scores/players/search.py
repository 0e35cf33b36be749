"""Finds players by any word of their name or id, or its start, whatever its case, accents and punctuation.

Triggers keep each player's words in the table `scores_searchwords`, which has a text search index. A player's words are
stored when they first appear and when their name changes, so no later result pays for the index. The SQL function
`rankbook_words` splits both what is stored and what is typed.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from django.db import OperationalError, transaction
from django.db.models import BooleanField, ExpressionWrapper, Q
from psycopg.errors import QueryCanceled

from scores.models import StandingRow
from seasons.boards import MAIN
from seasons.common import paging, raw_sql
from seasons.common.errors import Unavailable
from seasons.models import Season

MAX_WORDS = 8
FEW = 2000  # So many matches, or players, can be looked up in some milliseconds.
SEASONS_SECONDS = 5


class Among(NamedTuple):
    """The players who may be found: a query with a `player_id` column, by which its tables are indexed."""

    sql: str
    params: Mapping[str, object]


class Found(NamedTuple):
    season: Season
    player_id: str
    standing: StandingRow | None  # None for a player whose every result was refused or held


def find(text: str, among: Among, *, after: str = "", limit: int, seconds: float) -> paging.Page[str, str]:
    """A page of matching ids, in order. The id that is exactly `text` comes first, on top of the first page's limit."""
    params = {**among.params, "text": text, "after": after, "few": FEW, "milliseconds": int(seconds * 1000)}
    try:
        with transaction.atomic():
            [(words, exact)] = raw_sql.rows(_sql("search_start", among), params)
            found = paging.page(partial(_matching, words, among, params), limit, str)
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise Unavailable("query_timeout", f"The search took more than {seconds:g} s. Type more of the name.") from None
    return paging.Page([text, *found.rows], found.after) if exact and not after else found


def _matching(words: list[str], among: Among, params: Mapping[str, object], limit: int) -> list[str]:
    if not words:
        return []
    quoted = (word.replace("\\", "\\\\").replace("'", "''") for word in list(dict.fromkeys(words))[:MAX_WORDS])
    params = {**params, "query": " & ".join(f"'{word}':*" for word in quoted), "limit": limit}
    [(matches,)] = raw_sql.rows(_sql("search_count", among), params)
    if matches > FEW:
        # Sorting many matches is slow. Usually the next few players fill the page, or are all that there are.
        [(read, players)] = raw_sql.rows(_sql("search_in_order", among), params)
        if len(players) == limit or read < FEW:
            return list(players)
    return [player for (player,) in raw_sql.rows(_sql("search_by_word", among), params)]


def _sql(name: str, among: Among) -> str:
    return raw_sql.load("scores.players", name).format(among=among.sql)


def first_standings(seasons: Sequence[Season], player_ids: Sequence[str]) -> list[StandingRow]:
    """One standing for each player and season: on `main` if they have a score there, or else on a board that has."""
    rows = StandingRow.objects.filter(season__in=seasons, player_id__in=player_ids, epoch__gt=0)
    order = (Q(score=None), Q(score_version=0), ~Q(board_id=MAIN))  # False comes first.
    last = (ExpressionWrapper(condition, BooleanField()) for condition in order)
    return list(rows.order_by("player_id", "season_id", *last, "board_id").distinct("player_id", "season_id"))


def in_seasons(seasons: Sequence[Season], text: str, *, after: str = "", limit: int) -> paging.Page[Found, str]:
    """Up to `limit` players, each in every season that has heard of them, newest first."""
    known = {season.pk: season for season in seasons}
    among = Among(raw_sql.load("scores.players", "players_of_seasons"), {"seasons": list(known)})
    players, last = find(text, among, after=after, limit=limit, seconds=SEASONS_SECONDS)
    sql = f"SELECT DISTINCT player_id, season_id FROM ({among.sql}) AS among WHERE player_id = ANY (%(ids)s::text[])"
    pairs = raw_sql.rows(sql, {**among.params, "ids": raw_sql.text_array(players)})
    pairs.sort(key=lambda pair: (players.index(pair[0]), -pair[1]))
    standings = {(row.player_id, row.season_id): row for row in first_standings(seasons, players)}
    found = [Found(known[season], player, standings.get((player, season))) for player, season in pairs]
    return paging.Page(found, last)
