from django.urls import re_path

from scores.api.held import Held
from scores.api.ledger import Ledger
from scores.api.players import Players
from scores.api.results import Results
from seasons.api.base import PLAYER, SEASON

HELD = r"held/(?P<held_id>[0-9]{1,18})"

profile = Players.as_view({"put": "update", "delete": "destroy"})
internal = [
    re_path(rf"^{SEASON}/scores:apply$", Results.as_view({"post": "apply"})),
    re_path(rf"^{SEASON}/scores:batchApply$", Results.as_view({"post": "batch_apply"})),
    re_path(rf"^{PLAYER}$", profile),
    re_path(r"^players:batchUpsert$", Players.as_view({"post": "batch_upsert"})),
    re_path(rf"^{SEASON}/changes$", Ledger.as_view({"get": "changes"})),
    re_path(rf"^{SEASON}/{PLAYER}/rank$", Ledger.as_view({"get": "past_rank"})),
    re_path(rf"^{SEASON}/held$", Held.as_view({"get": "list"})),
    re_path(rf"^{SEASON}/{HELD}:accept$", Held.as_view({"post": "accept"})),
    re_path(rf"^{SEASON}/{HELD}:reject$", Held.as_view({"post": "reject"})),
]
