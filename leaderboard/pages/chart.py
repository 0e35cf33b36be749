"""The distribution as bars on a canvas 100 high, one unit of width to a band."""

from collections.abc import Sequence
from dataclasses import dataclass

from leaderboard.reads.queries import Band

HEIGHT = 100
LEAST_HEIGHT = 1.5  # so that one player beside a million can be seen


@dataclass(frozen=True)
class Bar:
    band: Band
    x: float
    y: float
    height: float
    marked: bool


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    low: int
    high: int
    tallest: Band


def of(bands: Sequence[Band], marked_score: int | None) -> Chart | None:
    if len(bands) < 2:
        return None
    tallest = max(bands, key=lambda band: band.players)
    bars = []
    for number, band in enumerate(bands):
        height = round(max(HEIGHT * band.players / tallest.players, LEAST_HEIGHT), 1) if band.players else 0
        marked = marked_score is not None and band.min_score <= marked_score <= band.max_score
        bars.append(Bar(band, number + 0.1, round(HEIGHT - height, 1), height, marked))
    return Chart(bars, bands[0].min_score, bands[-1].max_score, tallest)
