"""Stores a revision while its checks run on another connection, and commits it only if they prove it.

The revision is drafted from the standings table, and the checks recompute every standing from the ledger. The two read
at different moments, so a fingerprint of the draft's rows must also equal that of the recomputed standings.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.db import transaction

from leaderboard.finals import rows, storing
from leaderboard.jobs import background
from leaderboard.jobs.progress import Progress
from leaderboard.leagues import seating
from leaderboard.models import Final, Verification
from leaderboard.verification import verifier
from leaderboard.verification.reconciliation import Then
from scores.ledger import board_order, epoch_reader
from seasons.common import raw_sql
from seasons.models import Season

# It runs the checks. If they pass, it calls its argument while the table `recomputed` exists.
Checks = Callable[[Then], object]


class _Proof(NamedTuple):
    verified: Verification
    fingerprint: raw_sql.Row


class _Unproven(Exception):
    """It rolls the draft back."""


def make(
    season: Season, previous: Final | None, version: int, checks: Checks, progress: Progress, frozen_seconds: int
) -> Final | None:
    """None if a check failed, or if another worker has stored this revision meanwhile."""
    with background.running(lambda: _prove(checks), progress) as wait_for_proof:
        try:
            with transaction.atomic():
                # PostgreSQL disconnects a worker that freezes here, as its draft would block every other worker.
                raw_sql.results(f"SET LOCAL idle_in_transaction_session_timeout = '{frozen_seconds}s'")
                return _store(season, previous, version, wait_for_proof, progress)
        except Exception as error:
            # Damaged standings may break the draft too. The checks then record the cause, and start the repair.
            if (proof := wait_for_proof()) and not isinstance(error, _Unproven):
                raise
    if proof:
        check = verifier.Check("final_rows", False, "The standings changed while they were being checked.")
        verifier.record(season, proof.verified.purpose, version, [check])
    return None


def _prove(checks: Checks) -> _Proof | None:
    proofs: list[_Proof] = []
    on_boards = "recomputed WHERE score IS NOT NULL AND NOT banned"
    checks(lambda verified: proofs.append(_Proof(verified, _fingerprint(on_boards))))
    return proofs[0] if proofs else None


def _store(
    season: Season,
    previous: Final | None,
    version: int,
    wait_for_proof: Callable[[], _Proof | None],
    progress: Progress,
) -> Final | None:
    if season.finals.filter(revision__gt=previous.revision if previous else 0).exists():
        return None
    with board_order.rules_table(season):
        draft = storing.draft(season, previous, epoch_reader.standings_at(season, version), progress)
    drafted = _fingerprint(rows.table(season.pk, draft.revision))
    proof = wait_for_proof()
    if proof is None or (proof.verified.version, proof.fingerprint) != (version, drafted):
        raise _Unproven
    final = storing.finish(draft, proof.verified)
    if previous is None:
        seating.wake_later_periods(season)
    return final


def _fingerprint(source: str) -> raw_sql.Row:
    line = "(player_id, board_id, score, tiebreakers, achieved_at, region)"
    return raw_sql.rows(f"SELECT count(*), bit_xor(hash_record_extended({line}, 0)) FROM {source}")[0]
