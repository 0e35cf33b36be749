"""Recomputes a period's seats in SQL, from the ledger and from the earlier finals, and names those that differ."""

import json

from leaderboard.finals import revisions, rows
from leaderboard.models import Seat
from seasons import leagues
from seasons.common import raw_sql
from seasons.models import Season

EXAMPLES = 1000


def wrong_seats(season: Season, version: int) -> list[str]:
    """Up to EXAMPLES players for each rule. Nobody may be pending in the version of a final."""
    league = leagues.of(season)
    params = {"season": season.pk, "version": version, "board": league.board_id, "lowest": league.lowest}
    params |= {"limit": EXAMPLES, "final": season.high_water is not None and version >= season.high_water}
    wrong = raw_sql.rows(raw_sql.load("leaderboard.leagues", "wrong_seats"), params)
    moved = Seat.objects.filter(season=season, version__lte=version).values("previous_season")
    for earlier in Season.objects.filter(pk__in=moved):
        if final := revisions.newest(earlier):
            before = leagues.of(earlier)
            steps = {name: {"up": d.above, "down": d.below} for name, d in before.divisions.items()}
            own = {"earlier": earlier.pk, "earlier_board": before.board_id, "steps": json.dumps(steps)}
            sql = raw_sql.load("leaderboard.leagues", "wrong_moves").format(
                table=rows.table(earlier.pk, final.revision)
            )
            wrong += raw_sql.rows(sql, {**params, **own, "newest": final.revision, "names": list(league.divisions)})
    return [player_id for (player_id,) in wrong]
