"""Ranks a whole board in SQL, without the index."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction

from leaderboard.finals import csv_format
from scores.ledger import epoch_reader
from seasons import tiers
from seasons.common import raw_sql
from seasons.common.raw_sql import Row
from seasons.models import Season

PAGE = 10_000


def sql(season: Season, source: str, rules: Sequence[dict[str, Any]], *, regions: bool) -> tuple[str, dict[str, Any]]:
    """ranking.sql over `source`, with its parameters."""
    counting = f"SELECT count(*), count(region) FROM ({source}) AS s WHERE score IS NOT NULL AND NOT banned"
    [(total, regional)] = raw_sql.rows(counting)
    params: dict[str, Any] = {"regional": regions and regional > 0}
    cases = ""
    for n, bound in enumerate(tiers.bounds(rules, total)):
        params |= {f"name{n}": bound.name, f"rank{n}": bound.last_rank, f"score{n}": bound.score}
        score = "" if bound.score is None else f" AND score {'>=' if season.order == 'desc' else '<='} %(score{n})s"
        cases += f" WHEN rank <= %(rank{n})s{score} THEN %(name{n})s"
    order = epoch_reader.board_order(season)
    ties = order if season.ties == "first_to_reach" else order.removesuffix(", player_id")
    tier = f"CASE{cases} END" if cases else "NULL::text"
    template = raw_sql.load("leaderboard.finals", "ranking")
    return template.format(source=source, order=order, ties=ties, tier=tier), params


def pages(source: str, params: raw_sql.Params | None = None) -> Iterator[list[Row]]:
    """The rows of the standings file, from a table or a query that has its columns."""
    return raw_sql.pages(f"SELECT {csv_format.COLUMNS} FROM {source} ORDER BY position", params, size=PAGE)


def ranked_pages(season: Season, source: str, rules: Sequence[dict[str, Any]]) -> Iterator[list[Row]]:
    query, params = sql(season, source, rules, regions=False)
    return pages(f"({query}) AS ranking", params)


def live_csv(season: Season) -> Iterator[bytes]:
    """The standings file of a season that is not final: everything acknowledged, at one instant."""
    with transaction.atomic():
        raw_sql.results("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        source = f"SELECT * FROM scores_standing WHERE season_id = {int(season.pk)}"
        yield csv_format.HEADER
        for page in ranked_pages(season, source, season.tiers):
            yield csv_format.encode(page)
