"""The tables of published versions, finals, archives and webhooks."""

from leaderboard.models.archives import Archive
from leaderboard.models.finals import Final, FinalChange, FinalChunk, FinalMetadata, FinalSection, Payout, PayoutVoid
from leaderboard.models.leagues import Seat, Seating
from leaderboard.models.publishing import HeartbeatToken, Publication, Verification
from leaderboard.models.webhooks import Delivery, Webhook

__all__ = [
    "Archive",
    "Delivery",
    "Final",
    "FinalChange",
    "FinalChunk",
    "FinalMetadata",
    "FinalSection",
    "HeartbeatToken",
    "Payout",
    "PayoutVoid",
    "Publication",
    "Seat",
    "Seating",
    "Verification",
    "Webhook",
]
