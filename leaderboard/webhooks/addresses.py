"""Which addresses a webhook may reach: public ones, and those that the installation allows."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx
from django.conf import settings

from seasons.common.errors import Invalid

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python calls these global: protocol assignments, 6to4 (which wraps any IPv4 address) and Azure's host agent.
_NOT_PUBLIC = [ip_network(network) for network in ("192.0.0.0/24", "2002::/16", "168.63.129.16/32")]


def is_allowed(address: Address, networks: Iterable[IPv4Network | IPv6Network]) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    return _is_public(address) or any(address in network for network in networks)


def _is_public(address: Address) -> bool:
    if address.is_multicast or (address.version == 6 and address not in _GLOBAL_UNICAST):
        return False
    return address.is_global and not any(address in network for network in _NOT_PUBLIC)


def allowed_among(found: list[str]) -> list[str]:
    """Of the addresses that a host has, those that may be called: at least one."""
    networks = settings.RANKBOOK_WEBHOOK_NETWORKS
    if allowed := [address for address in found if is_allowed(ip_address(address), networks)]:
        return allowed
    raise Invalid(f"{found[0]} is not a public address. To allow it, add it to RANKBOOK_WEBHOOK_NETWORKS.")


def check_url(text: str) -> httpx.URL:
    """Check a URL without a DNS look-up. A host name is checked at each call, by what it then resolves to."""
    try:
        url = httpx.URL(text)
        whole = url.scheme in ("http", "https") and url.host and b"%" not in url.raw_host and " " not in text
    except (httpx.InvalidURL, UnicodeError):
        whole = False
    if not whole or not (url.port is None or 0 < url.port < 2**16):
        raise Invalid("Give a whole http or https address, such as https://rewards.example.com/rankbook.")
    if url.userinfo:
        raise Invalid("Leave the user name and password out. The signature tells the receiver who is calling.")
    with suppress(ValueError):  # It is a name.
        allowed_among([url.host])
    return url
