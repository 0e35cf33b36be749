"""The one place where a final is hashed. Its digest is the SHA-256 of its CSV file, as `csv_format.py` writes it."""

import hashlib
from collections.abc import Iterable
from itertools import chain

from leaderboard.finals import csv_format
from seasons.common.raw_sql import Row


def of_file(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def of_rows(pages: Iterable[list[Row]]) -> str:
    """The digest of the file that these rows would make."""
    return of_file(chain([csv_format.HEADER], map(csv_format.encode, pages)))
