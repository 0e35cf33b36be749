"""Cursors are signed, as a page takes its positions and ranks on from the one before."""

from typing import Any

import msgspec
from django.core import signing

from seasons.common.errors import Invalid


def write(route: str, place: object) -> str:
    """`route` names the list, so that a cursor is good for that one only."""
    return signing.Signer(salt=route, sep=".").sign(signing.b64_encode(msgspec.json.encode(place)).decode())


def read(route: str, cursor: str, shape: Any) -> Any:
    try:
        signed = signing.Signer(salt=route, sep=".").unsign(cursor)
        return msgspec.json.decode(signing.b64_decode(signed.encode()), type=shape)
    except (signing.BadSignature, msgspec.DecodeError):
        raise Invalid("is not a next_cursor of this list. Start again without one.", field="cursor") from None
