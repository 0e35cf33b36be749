"""Writes and reads paging cursors. They are signed, because a page trusts the ranks that its cursor carries."""

from typing import Any

import msgspec
from django.core import signing
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from seasons.common.errors import Invalid


def write(route: str, place: object) -> str:
    """`route` names the list, so that a cursor is good for that one only."""
    return signing.Signer(salt=route, sep=".").sign(urlsafe_base64_encode(msgspec.json.encode(place)))


def read(route: str, cursor: str, shape: Any) -> Any:
    try:
        signed = signing.Signer(salt=route, sep=".").unsign(cursor)
        return msgspec.json.decode(urlsafe_base64_decode(signed), type=shape)
    except (signing.BadSignature, msgspec.DecodeError):
        raise Invalid("is not a next_cursor of this list. Start again without one.", field="cursor") from None
