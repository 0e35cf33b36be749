from scores.models.corrections import Correction, SeriesBan
from scores.models.ledger import Entry, LateResult, Refusal, StandingRow
from scores.models.profiles import Profile

__all__ = ["Correction", "Entry", "LateResult", "Profile", "Refusal", "SeriesBan", "StandingRow"]
