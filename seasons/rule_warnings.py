"""Finds rules that are valid, but that probably do not do what was meant. Each warning is a whole sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import inf
from typing import Any, NamedTuple

from seasons import tiers
from seasons.boards import BoardRules
from seasons.models import Season, Series, State


class Reach(NamedTuple):
    """The worst rank, percentage and score that a tier takes. In each, a higher number takes more players."""

    rank: float
    percent: float
    score: float

    def covers(self, other: "Reach") -> bool:
        return all(mine >= theirs for mine, theirs in zip(self, other, strict=True))


def of(rules: Season | Series, *, players: int = 0) -> list[str]:
    """`players` is the size that the board is known to have reached."""
    found = list(_forwarding(rules)) if isinstance(rules, Season) else []
    if isinstance(rules, Series) or rules.high_water is None:
        found += [*_repeated_names(rules), *_tiers_for_nobody(rules, players)]
        for board in rules.board_rules.entries:
            own = (*_repeated_names(board), *_tiers_for_nobody(board, 0))
            found += [f"On the board {board.board_id}: {warning}" for warning in own]
    return found


def of_edit(season: Season, sent: Mapping[str, Any]) -> list[str]:
    """Also says if the edit's tiers were left out."""
    ignored = season.state == State.FINAL and sent.get("tiers", season.tiers) != season.tiers
    return ["The tiers were not changed: a final keeps those that it was made with."] * ignored + of(season)


def forwarding_obstacle(season: Season) -> str:
    """Why a late result could not be forwarded, in words that follow the next season's id. Empty if it could be."""
    if following := Season.objects.filter(slug=season.next_slug).first():
        return "is cancelled" if following.cancelled else "has closed" if following.cutoff_at else ""
    if recurring := Series.objects.filter(slug=season.next_slug).first():
        live = recurring.active or recurring.seasons.filter(cutoff_at=None).exists()
        return "" if live else "is a series that has stopped"
    if season.series:
        return "" if season.series.active else "will not be made while the series is stopped"
    return "is not the id of any season or series"


def _forwarding(season: Season) -> Iterator[str]:
    forwards = season.late_policy == "next_season"
    # A series' old periods all name a next one that has closed, which is no mistake.
    worth_saying = (forwards and season.state != State.FINAL) if season.series_id else season.next_slug
    if worth_saying and (obstacle := forwarding_obstacle(season)):
        effect = ", so late results are held instead of forwarded" if forwards else ""
        yield f"The next season, {season.next_slug}, {obstacle}{effect}."


def _repeated_names(rules: Season | Series | BoardRules) -> Iterator[str]:
    for name, count in Counter(tier["name"] for tier in rules.tiers).items():
        if count > 1:
            yield f"{count} tiers are named “{name}”, so a final cannot tell them apart."


def _tiers_for_nobody(rules: Season | Series | BoardRules, players: int) -> Iterator[str]:
    sign = -1 if rules.order == "desc" else 1
    low, high = sorted((sign * rules.min_score, sign * rules.max_score))
    bounded = rules.policy != "sum"  # A sum passes the range of one result, in each direction that a result can go.
    best, worst = (low if bounded or low >= 0 else -inf), (high if bounded or high <= 0 else inf)
    earlier: list[tuple[str, Reach]] = []
    for number, tier in enumerate(rules.tiers, 1):
        score = min(sign * tier["score"], worst) if "score" in tier else worst
        reach = Reach(tier.get("max_rank", inf), tier.get("top_percent", 100), score)
        title, needed = f"Tier {number}, “{tier['name']}”,", tiers.smallest_board(reach.percent)
        winner_has_better = any(other.covers(Reach(1, 100, score)) for _, other in earlier)
        if score < best:
            yield f"{title} can never be reached: its score is outside the range of a result."
        elif taker := next((name for name, other in earlier if other.covers(reach)), None):
            yield f"{title} can never be reached: everyone who fits it gets “{taker}” first."
        elif needed > max(players, 1) and not winner_has_better:
            yield f"{title} goes to nobody, not even the winner, on a board of fewer than {needed:,} players."
        earlier.append((tier["name"], reach))
