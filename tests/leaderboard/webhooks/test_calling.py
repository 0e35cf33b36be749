import socket
import ssl
import threading
from ipaddress import ip_network

import pytest
import trustme

from config.local.ports import LOOPBACK
from leaderboard.webhooks import http_client
from tests.support.receiver import Receiver


def post(url):
    return http_client.post(http_client.WebhookRequest(url, {}, b"{}"))


@pytest.fixture
def resolver(monkeypatch):
    """Every name resolves to the loopback address, by way of `on_look_up`."""
    real = socket.getaddrinfo

    class Resolver:
        names = []
        on_look_up = staticmethod(lambda: [LOOPBACK])

    def getaddrinfo(host, *arguments, **options):
        Resolver.names.append(host)
        return [entry for address in Resolver.on_look_up() for entry in real(address, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return Resolver


@pytest.mark.parametrize(("answer", "delivered"), [(200, True), (204, True), ("endless", True), (404, False)])
def test_any_2xx_status_delivers_whatever_follows_it(answer, delivered):
    with Receiver(answer) as receiver:
        assert post(receiver.url).delivered is delivered


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(status):
    with Receiver(status) as receiver:
        assert post(receiver.url) == (False, f"HTTP {status}. Redirects are not followed: give the final URL.")
        assert len(receiver.calls) == 1


@pytest.mark.parametrize("answer", ["hang", "drip"])
def test_a_receiver_that_never_finishes_its_answer_is_cut_off(settings, answer):
    settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS = 1
    with Receiver(answer) as receiver:
        assert post(receiver.url) == (False, "No answer within 1 s.")


def test_a_look_up_that_hangs_is_cut_off(settings, resolver, receiver):
    settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS = 0.2
    over = threading.Event()
    resolver.on_look_up = lambda: over.wait() and []
    try:
        assert post(f"http://rewards.test:{receiver.server_port}/") == (False, "No answer within 0.2 s.")
    finally:
        over.set()


def test_what_a_receiver_says_is_never_shown():
    with Receiver("garbage") as receiver:
        assert post(receiver.url) == (False, "The receiver hung up, or did not answer in HTTP.")


@pytest.mark.parametrize("host", [LOOPBACK, "localhost", "2130706433", "0x7f.1", f"[::ffff:{LOOPBACK}]"])
def test_a_private_address_is_not_called_however_it_is_spelled(settings, receiver, host):
    settings.RANKBOOK_WEBHOOK_NETWORKS = []
    outcome = post(f"http://{host}:{receiver.server_port}/")
    assert (outcome.delivered, receiver.calls) == (False, [])
    assert "is not a public address" in outcome.text


def test_a_name_is_looked_up_once_and_the_checked_address_is_called(resolver, receiver):
    assert post(f"http://bücher.test:{receiver.server_port}/hook?token=1").delivered
    assert resolver.names == ["xn--bcher-kva.test"]
    (call,) = receiver.calls
    assert (call.headers["Host"], call.path) == (f"xn--bcher-kva.test:{receiver.server_port}", "/hook?token=1")


def test_a_hosts_next_address_is_tried_when_one_refuses(settings, resolver, receiver):
    settings.RANKBOOK_WEBHOOK_NETWORKS = [ip_network("127.0.0.0/30")]
    with socket.socket() as not_listening:
        try:
            not_listening.bind(("127.0.0.2", receiver.server_port))
        except OSError:
            pytest.skip("this system has one loopback address")
        resolver.on_look_up = lambda: ["127.0.0.2", LOOPBACK]
        assert post(f"http://rewards.test:{receiver.server_port}/").delivered


def test_an_error_that_nobody_foresaw_is_a_failed_call(resolver, receiver):
    resolver.on_look_up = lambda: 1 / 0
    assert post(f"http://rewards.test:{receiver.server_port}/") == (False, "The call broke. The worker's log says why.")


def test_the_environments_proxy_is_not_used(monkeypatch, receiver):
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert post(receiver.url).delivered
        assert (len(receiver.calls), proxy.calls) == (1, [])


def test_https_checks_the_certificate_against_the_urls_name(resolver, monkeypatch, tmp_path, request):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("rewards.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    request.addfinalizer(http_client._tls.cache_clear)
    with Receiver(tls=tls) as receiver:
        assert "CERTIFICATE_VERIFY_FAILED" in post(f"https://rewards.test:{receiver.server_port}/").text
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        http_client._tls.cache_clear()
        assert "mismatch" in post(f"https://other.test:{receiver.server_port}/").text
        assert post(f"https://rewards.test:{receiver.server_port}/").delivered
        assert len(receiver.calls) == 1
