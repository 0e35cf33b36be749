"""Ranks whole boards in SQL, without the index."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from django.db import transaction

from leaderboard.finals import csv_format
from scores.ledger import board_order, epoch_reader
from seasons import epochs, leagues, tiers
from seasons.boards import MAIN
from seasons.common import raw_sql
from seasons.common.raw_sql import Row
from seasons.models import Season

PAGE = 10_000
_COLUMNS = "player_id, score, achieved_at, region"


def sql(season: Season, source: str, rules: Sequence[dict[str, Any]], *, regions: bool) -> tuple[str, dict[str, Any]]:
    """ranking.sql over `source`, with its parameters. `rules` are the tiers of `main`.

    Run it inside `board_order.rules_table`.
    """
    on_boards = f"FROM ({source}) AS s WHERE score IS NOT NULL AND NOT banned"
    counts = raw_sql.rows(f"SELECT board_id, count(*), count(region) {on_boards} GROUP BY board_id")
    totals = {board_id: total for board_id, total, _ in counts}
    if season.is_plain:
        tier, params = _tier_on_main(season, rules, totals.get(MAIN, 0))
        parts = {"columns": _COLUMNS, "board": "", "area": "PARTITION BY region", "more": ""}
    else:
        tier, params = _tier_by_board(season, rules, totals)
        more, signs = ", board_id, tiebreakers", "".join(f", sign{n}" for n in range(1 + board_order.widest(season)))
        parts = {"board": "PARTITION BY board_id", "area": "PARTITION BY region, board_id", "more": more}
        parts["columns"] = f"{_COLUMNS}{more}{signs}, timed, listed_as"
    parts |= {"order": board_order.within_board(season), "ties": board_order.ties(season), "tier": tier}
    query = raw_sql.load("leaderboard.finals", "ranking").format(source=board_order.with_rules(season, source), **parts)
    params["regional"] = regions and any(regional for _, _, regional in counts)
    return (query, params) if season.league is None else _with_league(season, query, params)


def _with_league(season: Season, query: str, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    league = leagues.of(season)
    constants = (
        f""", '{MAIN}'::text COLLATE "C" AS board_id, NULL::bigint[] AS tiebreakers""" if season.is_plain else ""
    )
    zones = json.dumps({name: division._asdict() for name, division in league.divisions.items()})
    own: dict[str, Any] = {"zones": zones, "lowest": league.lowest, "highest": list(league.divisions)[-1]}
    own |= {"league_season": season.pk, "league_board": league.board_id, "cohort_size": league.cohort_size}
    return raw_sql.load("leaderboard.finals", "league_ranking").format(ranking=query, constants=constants), params | own


def _tier_on_main(season: Season, rules: Sequence[dict[str, Any]], total: int) -> tuple[str, dict[str, Any]]:
    cases, params = "", dict[str, Any]()
    for n, bound in enumerate(tiers.bounds(rules, total)):
        params |= {f"name{n}": bound.name, f"rank{n}": bound.last_rank, f"score{n}": bound.score}
        score = "" if bound.score is None else f" AND score {'>=' if season.order == 'desc' else '<='} %(score{n})s"
        cases += f" WHEN rank <= %(rank{n})s{score} THEN %(name{n})s"
    return f"CASE{cases} END" if cases else "NULL::text", params


def _tier_by_board(
    season: Season, rules: Sequence[dict[str, Any]], totals: dict[str, int]
) -> tuple[str, dict[str, Any]]:
    listed = {MAIN: rules, **{entry.board_id: entry.tiers for entry in season.board_rules.entries}}
    params = {"tiers": json.dumps({name: own for name, own in listed.items() if own}), "totals": json.dumps(totals)}
    return raw_sql.load("leaderboard.finals", "board_tier"), params


def pages(source: str, params: raw_sql.Params | None = None, season: Season | None = None) -> Iterator[list[Row]]:
    """The rows of the standings file, from a table or a query that has its columns. Give a season that is not plain."""
    layout = csv_format.Layout(season)
    order = f"{board_order.BOARDS}, position" if season and season.boards is not None else "position"
    return raw_sql.pages(f"SELECT {layout.columns} FROM {source} ORDER BY {order}", params, size=PAGE, binary=True)


def ranked_pages(season: Season, source: str, rules: Sequence[dict[str, Any]]) -> Iterator[list[Row]]:
    query, params = sql(season, source, rules, regions=False)
    return pages(f"({query}) AS ranking", params, season)


def live_csv(season: Season) -> Iterator[bytes]:
    """The standings file of a season that is not final: everything acknowledged, at one instant."""
    source = f"SELECT * FROM scores_standing WHERE season_id = {int(season.pk)}"
    if season.lanes > 1:  # No snapshot spans the workers of Citus, so the instant is a version.
        source = epoch_reader.standings_at(season, epochs.seal(season) or 0)
    with transaction.atomic():
        raw_sql.results("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        season = Season.objects.get(pk=season.pk)
        layout = csv_format.Layout(season)
        yield layout.header
        with board_order.rules_table(season), closing(ranked_pages(season, source, season.tiers)) as ranked:  # type: ignore[type-var]
            yield from map(layout.encode, ranked)
