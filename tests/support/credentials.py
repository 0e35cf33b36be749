"""Clients, in this process, that hold a key or a player's token."""

from config.access import keys
from config.access.models import SCOPES
from tests.support import client
from tests.support.client import ok, unique

TOKENS = "/internal/v1/player-tokens"


def key_holder(*seasons, scopes=SCOPES, **limits):
    """With a new key that reaches these seasons or, if none is given, all. `row` is the key's row."""
    row, key = keys.create(unique(), scopes, actor="tests", seasons=seasons or None, **limits)
    holder = client.in_process(key)
    holder.row = row
    return holder


def token(api, player_id, *seasons, **fields):
    return ok(api.post(TOKENS, json={"player_id": player_id, "seasons": seasons, **fields}), 201)["token"]


def token_holder(api, player_id, *seasons, **fields):
    return client.in_process(token(api, player_id, *seasons, **fields))
