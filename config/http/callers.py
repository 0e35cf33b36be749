"""Who is asking: the address behind the proxies, and the key or the token's key."""

from socket import AF_INET, AF_INET6, inet_pton

from django.db import close_old_connections

from config.access import keys, last_use
from config.access.authentication import grant_for
from seasons.common.errors import Problem

MAX_REMEMBERED = 4096


def forwarded_address(header: str, proxies: int) -> str | None:
    """Each proxy appends its peer to X-Forwarded-For. Whatever stands before those was written by the client."""
    hops = header.rsplit(",", proxies)
    if len(hops) < proxies:
        return None
    address = hops[-proxies].strip()
    if address.startswith("[") or address.count(":") == 1:  # Some proxies add the port.
        address = address[1:].partition("]")[0] if address[0] == "[" else address.partition(":")[0]
    try:
        inet_pton(AF_INET6 if ":" in address else AF_INET, address)
    except (OSError, ValueError):
        return None
    return address


def network_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose addresses from."""
    if ":" not in address or "." in address:
        return address
    return inet_pton(AF_INET6, address.partition("%")[0])[:8].hex()


class Keyring:
    """The Authorization headers that hold a good key. They choose whose rate applies, and grant nothing."""

    def __init__(self) -> None:
        self.checked: dict[str, str] = {}  # the callers' names, emptied every second
        self.familiar: set[str] = set()  # good when last checked, however long ago
        self.token_keys: dict[str, bool] = {}  # by uid, whether a key's tokens are valid; emptied every second

    def check(self, authorization: str) -> str:
        """The caller's name. Raises as `grant_for` does."""
        close_old_connections()
        try:
            grant = grant_for(authorization)
        except Problem:
            self.familiar.discard(authorization)
            raise
        assert grant
        last_use.note(grant.uid)
        if len(self.familiar) >= MAX_REMEMBERED:
            self.checked, self.familiar = {}, set()
        self.familiar.add(authorization)
        name = self.checked[authorization] = f"key:{grant.prefix}"
        return name

    def honours_tokens_of(self, uid: str) -> bool:
        """Only a signed token gets here, so callers cannot make up a uid."""
        if (valid := self.token_keys.get(uid)) is None:
            close_old_connections()
            valid = self.token_keys[uid] = keys.is_valid(uid)
        return valid
