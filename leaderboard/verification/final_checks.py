"""Checks a final season: each revision against its digest, and each digest against the ledger."""

import zlib

from leaderboard.finals import chunks, digest, ranking, rows
from leaderboard.jobs.progress import Progress
from leaderboard.verification import verifier
from leaderboard.verification.verifier import Check
from scores.ledger import recompute
from seasons.models import Season


def checks(season: Season, progress: Progress) -> list[Check]:
    finals = list(season.finals.order_by("revision"))
    found = []
    for final in finals:
        name = f"revision_{final.revision}"
        progress.step(f"Checking revision {final.revision}")
        try:
            found.append(verifier.equal(f"{name}_file", digest.of_file(chunks.file(final)), final.sha256))
        except zlib.error as error:
            found.append(Check(f"{name}_file", False, str(error)))
        if final is finals[-1]:
            served = digest.of_rows(ranking.pages(rows.table(season.pk, final.revision), season=season), season)
            found.append(verifier.equal(f"{name}_rows", served, final.sha256))
        if not season.archived_at:
            with recompute.table(season, final.version):
                recomputed = digest.of_rows(ranking.ranked_pages(season, "TABLE recomputed", final.tiers), season)
                found.append(verifier.equal(f"{name}_ledger", recomputed, final.sha256))
                if final is finals[-1]:
                    found += [verifier.standings(season, final.version), *verifier.seats(season, final.version)]
    return found
