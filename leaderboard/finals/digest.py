"""The one place where a final is hashed. Its digest is the SHA-256 of its CSV file, as `csv_format.py` writes it."""

import hashlib
from collections.abc import Iterable
from itertools import chain

from leaderboard.finals import csv_format
from seasons.common.raw_sql import Row
from seasons.models import Season


def of_file(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def of_rows(pages: Iterable[list[Row]], season: Season | None = None) -> str:
    """The digest of the file that these rows would make. Give the `season` unless it is plain."""
    layout = csv_format.Layout(season)
    return of_file(chain([layout.header], map(layout.encode, pages)))
