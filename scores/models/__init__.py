"""The tables of the ledger, the standings, corrections, disputes and profiles."""

from scores.models.corrections import Correction, GlobalCorrection, SeriesBan
from scores.models.disputes import Approval, Dispute, DisputeNote
from scores.models.ledger import Entry, LateResult, Refusal, StandingRow
from scores.models.profiles import Profile

__all__ = [
    "Approval",
    "Correction",
    "Dispute",
    "DisputeNote",
    "Entry",
    "GlobalCorrection",
    "LateResult",
    "Profile",
    "Refusal",
    "SeriesBan",
    "StandingRow",
]
