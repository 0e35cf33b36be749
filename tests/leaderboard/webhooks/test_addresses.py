"""Nothing here opens a connection."""

from ipaddress import ip_address, ip_network

import pytest

from leaderboard.webhooks import addresses
from seasons.common.errors import Invalid

NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 169.254.169.254 192.0.0.192 168.63.129.16
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1 ::ffff:127.0.0.1
    ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1
"""


def test_only_public_addresses_are_allowed_by_default():
    public = ["93.184.215.14", "172.32.0.1", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::93.184.215.14"]
    assert [text for text in NOT_PUBLIC.split() + public if addresses.is_allowed(ip_address(text), [])] == public


def test_the_setting_opens_only_the_networks_that_it_names():
    networks = [ip_network("10.1.0.0/16"), ip_network("fd00::/8")]
    allowed = [text for text in NOT_PUBLIC.split() if addresses.is_allowed(ip_address(text), networks)]
    assert allowed == ["10.1.2.3", "fd00::1"]


def test_of_a_hosts_addresses_only_the_allowed_ones_are_kept():
    assert addresses.allowed_among(["10.0.0.1", "93.184.215.14", "::1"]) == ["93.184.215.14"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("rewards.example.com/hook", "whole http"),
        ("ftp://example.com/", "whole http"),
        ("https://", "whole http"),
        ("https://example.com:99999/", "whole http"),
        ("https://example.com:port/", "whole http"),
        ("https://exa mple.com/", "whole http"),
        ("https://xn--/", "whole http"),
        ("https://example.com/\r\nX-Header: 1", "whole http"),
        ("https://name:password@example.com/", "user name and password"),
        ("http://10.0.0.1/", "RANKBOOK_WEBHOOK_NETWORKS"),
        ("http://[::1]:8000/", "RANKBOOK_WEBHOOK_NETWORKS"),
    ],
)
def test_a_url_that_could_never_be_called_is_refused_with_its_cure(url, message):
    with pytest.raises(Invalid, match=message):
        addresses.check_url(url)
