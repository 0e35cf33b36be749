"""Draws docs/images/performance.svg: `python -m tests.benchmarks.chart FIGURES.json`, from a run of `compare`."""

import json
import sys
from math import log10
from pathlib import Path

from tests.support.stack import CHECKOUT

ROWS = {
    "lookup": "Ranks, 1,000 a call",
    "top": "Top 100, from the cache",
    "batch": "Results, 1,000 a call",
    "rank": "One rank, 64 clients",
    "neighbors": "Neighbours, 64 clients",
    "apply": "One result, 64 clients",
    "publish": "Publishing, against ZADD",
}
TOP, STEP = 56, 30
BOTTOM = TOP + STEP * len(ROWS)


def x(ratio):
    return round(330 + 190 * log10(ratio))


def text(left, top, words, anchor="middle"):
    return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{words}</text>'


def shapes(figures):
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(16, 28, "Throughput as a multiple of the baseline's, at 1 million players.", "start")
    for tick in (0.3, 1, 3, 10, 30):
        yield f'<path d="M{x(tick)} {TOP - 6}V{BOTTOM}" stroke="{"#667" if tick == 1 else "#dde"}"/>'
        yield text(x(tick), BOTTOM + 18, f"{tick}×")
    for number, (name, label) in enumerate(ROWS.items()):
        ratio, middle = figures[name]["ratio"], TOP + STEP * number + 12
        yield text(190, middle + 5, label, "end")
        yield f'<path d="M{x(1)} {middle}H{x(ratio)}" stroke="#6366f1" stroke-width="16"/>'
        yield text(max(x(ratio), x(1)) + 6, middle + 5, f"{ratio:.2g}×", "start")


def main():
    drawn = "\n".join(shapes(json.loads(Path(sys.argv[1]).read_text())))
    size = f'width="680" height="{BOTTOM + 32}" font-family="sans-serif" font-size="13"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n{drawn}\n</svg>\n'
    (CHECKOUT / "docs/images/performance.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
