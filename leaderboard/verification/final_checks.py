"""Proves a final season again: each revision against its digest, and each digest against the ledger."""

import hashlib
import zlib
from collections.abc import Iterable
from itertools import chain

from leaderboard.finals import chunks, csv_format, ranking, rows
from leaderboard.jobs.progress import Progress
from leaderboard.verification import verifier
from leaderboard.verification.verifier import Check
from scores.ledger import recompute
from seasons.common.raw_sql import Row
from seasons.models import Season


def checks(season: Season, progress: Progress) -> list[Check]:
    finals = list(season.finals.order_by("revision"))
    found = []
    for final in finals:
        name = f"revision_{final.revision}"
        progress.step(f"Checking revision {final.revision}")
        try:
            found.append(verifier.equal(f"{name}_file", _sha256(chunks.file(final)), final.sha256))
        except zlib.error as error:
            found.append(Check(f"{name}_file", False, str(error)))
        if final is finals[-1]:
            served = _digest_of(ranking.pages(rows.table(season.pk, final.revision)))
            found.append(verifier.equal(f"{name}_rows", served, final.sha256))
        if not season.archived_at:
            with recompute.table(season, final.version):
                recomputed = _digest_of(ranking.ranked_pages(season, "TABLE recomputed", final.tiers))
                found.append(verifier.equal(f"{name}_ledger", recomputed, final.sha256))
                if final is finals[-1]:
                    found.append(verifier.standings(season, final.version))
    return found


def _digest_of(pages: Iterable[list[Row]]) -> str:
    return _sha256(chain([csv_format.HEADER], map(csv_format.encode, pages)))


def _sha256(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
