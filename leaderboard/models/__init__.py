from leaderboard.models.finals import Final, FinalChange, FinalChunk, Payout
from leaderboard.models.publishing import Publication, Verification

__all__ = ["Final", "FinalChange", "FinalChunk", "Payout", "Publication", "Verification"]
