"""Writes and reads paging cursors. They are signed, because a page trusts the ranks that its cursor carries."""

from typing import Any

import msgspec
from django.core import signing
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from seasons.common.errors import Invalid


def write(route: str, place: object) -> str:
    """`route` names the list, so that a cursor is good for that one only."""
    if isinstance(place, msgspec.Struct) and place.__struct_config__.array_like:
        place = _without_last_defaults(place)
    return signing.Signer(salt=route, sep=".").sign(urlsafe_base64_encode(msgspec.json.encode(place)))


def _without_last_defaults(place: msgspec.Struct) -> list[object]:
    """So a cursor that uses no newer field stays what the first release wrote."""
    items, defaults = list(msgspec.structs.astuple(place)), list(place.__struct_defaults__)
    while defaults and items[-1] == defaults.pop():
        items.pop()
    return items


def read(route: str, cursor: str, shape: Any) -> Any:
    try:
        signed = signing.Signer(salt=route, sep=".").unsign(cursor)
        return msgspec.json.decode(urlsafe_base64_decode(signed), type=shape)
    except (signing.BadSignature, msgspec.DecodeError):
        raise Invalid("is not a next_cursor of this list. Start again without one.", field="cursor") from None
