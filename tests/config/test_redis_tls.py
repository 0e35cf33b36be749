"""Every client, set up from the environment alone, against a Redis that speaks TLS."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
import trustme
from redis import Redis

from config.local.ports import LOOPBACK, free_port
from tests.support import servers
from tests.support.stack import clean_environment, wait_for

CLIENTS = ["broker", "cache", "index", "cluster"]
TRY_EACH = """
import json
from django.conf import settings
from django_redis import get_redis_connection
from config import celery_app
from leaderboard.index.store import Store

def outcome(use):
    try:
        use()
    except Exception as error:
        return f"{error} {error.__cause__}"
    return "connected"

print(json.dumps({
    "broker": outcome(lambda: celery_app.connection_for_write().ensure_connection(max_retries=0)),
    "cache": outcome(lambda: get_redis_connection().ping()),
    "index": outcome(lambda: Store(settings.REDIS_URL, cluster=False, timeout=10).one(("EXISTS", "a"))),
    "cluster": outcome(lambda: Store(settings.INDEX_REDIS_URL, cluster=True, timeout=10).one(("EXISTS", "a"))),
}))
"""


@contextmanager
def cluster_of_one(folder, certificate):
    """It has every slot, so it also serves the clients that know nothing of clusters."""
    certificate.private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    port = free_port()
    tls = {"tls-port": port, "tls-cert-file": pem, "tls-key-file": pem, "tls-auth-clients": "no"}
    cluster = {"cluster-enabled": "yes", "cluster-port": free_port(), "cluster-announce-ip": LOOPBACK}
    with servers.redis(extra_config=tls | cluster) as server, Redis.from_url(server.url) as plain:
        plain.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
        wait_for(lambda: plain.cluster("INFO")["cluster_state"] == "ok")
        yield f"rediss://:{server.password}@{LOOPBACK}:{port}/0"


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path_factory.mktemp("ca") / "ca.pem")
    with (
        cluster_of_one(tmp_path_factory.mktemp("right"), authority.issue_cert(LOOPBACK)) as right,
        cluster_of_one(tmp_path_factory.mktemp("misnamed"), authority.issue_cert("other.example")) as misnamed,
    ):
        yield {"right": right, "misnamed": misnamed, "ca": ca}


def run(home, url, **variables):
    env = {**clean_environment(), "RANKBOOK_HOME": str(home), "REDIS_URL": url, "INDEX_REDIS_URL": f"{url}, {url}"}
    return subprocess.run([sys.executable, "-c", TRY_EACH], env=env | variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("{right}", "CERTIFICATE_VERIFY_FAILED"),
        ("{right}?ssl_ca_certs={ca}", "connected"),
        ("{misnamed}?ssl_ca_certs={ca}", "mismatch"),
        ("{misnamed}?ssl_ca_certs={ca}&ssl_cert_reqs=CERT_REQUIRED&ssl_check_hostname=no", "connected"),
        ("{misnamed}?ssl_cert_reqs=none", "connected"),
    ],
)
def test_every_client_checks_the_certificate_as_the_url_says(tmp_path, addresses, url, expected):
    outcomes = json.loads(run(tmp_path, url.format(**addresses)).stdout)
    assert [name for name in CLIENTS if expected in outcomes[name]] == CLIENTS, outcomes


def test_an_authority_that_the_system_trusts_needs_no_option_and_the_name_is_still_checked(tmp_path, addresses):
    for server, expected in (("right", "connected"), ("misnamed", "mismatch")):
        outcomes = json.loads(run(tmp_path, addresses[server], SSL_CERT_FILE=str(addresses["ca"])).stdout)
        assert [name for name in CLIENTS if expected in outcomes[name]] == CLIENTS, outcomes


def test_a_mistyped_option_is_named_without_the_password(tmp_path):
    finished = run(tmp_path, f"rediss://:hunter2@{LOOPBACK}:{free_port()}/0?ssl_cert_reqs=off")
    assert "ssl_cert_reqs in a Redis URL must be required or none" in finished.stdout
    assert "hunter2" not in finished.stdout + finished.stderr
