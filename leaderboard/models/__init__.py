from leaderboard.models.archives import Archive
from leaderboard.models.finals import Final, FinalChange, FinalChunk, Payout
from leaderboard.models.publishing import Publication, Verification
from leaderboard.models.webhooks import Delivery, Webhook

__all__ = [
    "Archive",
    "Delivery",
    "Final",
    "FinalChange",
    "FinalChunk",
    "Payout",
    "Publication",
    "Verification",
    "Webhook",
]
