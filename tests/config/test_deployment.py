"""docker-compose.yml, read by the compose client. No Docker engine is needed: its commands run as plain processes."""

import json
import secrets
import shutil
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from config.local import processes
from config.local.child import Child
from config.local.conda import conda_bin
from config.local.ports import LOOPBACK, free_port, is_free
from config.local.programs import redis_program
from tests.support import citus, nginx, servers
from tests.support.client import ok
from tests.support.live import LiveBoard
from tests.support.stack import CHECKOUT, Stack, clean_environment, wait_for

REQUIRED = {
    **{name: secrets.token_hex(32) for name in ("SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")},
    "ALLOWED_HOSTS": LOOPBACK,
}


def compose_config(folder, variables):
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [conda_bin("docker-compose") / "docker-compose", "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    finished = compose_config(tmp_path_factory.mktemp("compose"), {**REQUIRED, "RANKBOOK_TRUSTED_PROXIES": "1"})
    assert (finished.returncode, finished.stderr) == (0, "")
    return json.loads(finished.stdout)["services"]


@pytest.mark.parametrize("name", REQUIRED)
def test_no_secret_has_a_default(tmp_path, name):
    finished = compose_config(tmp_path, {**REQUIRED, name: ""})
    assert finished.returncode
    assert name in finished.stderr


def test_a_secret_in_single_quotes_keeps_its_dollars(tmp_path):
    def given_to_web(written):
        finished = compose_config(tmp_path, {**REQUIRED, "SECRET_KEY": written})
        # The output is a compose file again, so it doubles each dollar.
        return json.loads(finished.stdout)["services"]["web"]["environment"]["SECRET_KEY"].replace("$$", "$")

    assert given_to_web("'$one-$two'") == "$one-$two"
    assert given_to_web("one-$two") == "one-"


def test_every_process_has_a_checked_service_and_only_web_has_a_port(services):
    assert {name for name in services if "healthcheck" in services[name]} == {"postgres", "redis", *processes.NAMES}
    published = [(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])]
    assert published == [("web", LOOPBACK)]


@pytest.fixture(scope="module")
def citus_services(tmp_path_factory):
    profile = {"COMPOSE_PROFILES": "citus", "POSTGRES_HOST": "coordinator"}
    finished = compose_config(tmp_path_factory.mktemp("compose"), REQUIRED | profile)
    assert (finished.returncode, finished.stderr) == (0, "")
    return json.loads(finished.stdout)["services"]


def test_the_citus_profile_starts_web_only_after_distributing_over_its_own_servers(services, citus_services):
    assert citus_services.keys() - services.keys() == {"coordinator", "worker-1", "worker-2", "distribute"}
    web = citus_services["web"]
    assert "@coordinator:5432/" in web["environment"]["DATABASE_URL"] and "distribute" in web["depends_on"]
    assert [name for name, service in citus_services.items() if service.get("ports")] == ["web"]


@citus.needed
def test_the_citus_profiles_commands_make_a_cluster_of_new_servers(citus_services):
    flags = dict(flag.removeprefix("--").split("=") for flag in citus_services["coordinator"]["command"][1:])
    with citus.own_cluster(2, settings=flags) as cluster, servers.redis() as redis:
        cluster.on_every_node("rankbook", "CREATE EXTENSION citus")  # as the image does
        arguments = citus_services["distribute"]["command"][1:]
        for name, node in zip(("coordinator", "worker-1", "worker-2"), cluster.nodes, strict=True):
            arguments = [argument.replace(f"={name}", f"={LOOPBACK}:{node.port}") for argument in arguments]
        with Stack({"DATABASE_URL": cluster.nodes[0].url, "REDIS_URL": redis.url}, only=[]) as stack:
            for _ in range(2):
                assert stack.run(*arguments, check=True).stdout.count("holds 8 of the ledger's shards") == 2


def test_djangos_deployment_check_is_clean(services):
    with Stack(services["web"]["environment"] | {"RANKBOOK_HTTPS": "true"}, only=[], migrate=False) as stack:
        finished = stack.run("check", "--deploy", "--fail-level=WARNING", check=True)
    assert "no issues (0 silenced)" in finished.stdout


def test_a_process_without_its_stores_says_what_to_set():
    with Stack({}, only=[], migrate=False) as stack:
        finished = stack.run("run", "beat")
    assert finished.returncode == 1
    assert "Set SECRET_KEY, DATABASE_URL and REDIS_URL" in finished.stderr


@contextmanager
def redis_of(service, folder):
    program, port = redis_program("redis-server"), free_port()
    command = [str(program), *service["command"][1:], "--bind", LOOPBACK, "--port", str(port)]
    check = [program.with_name("redis-cli"), "-p", str(port), *service["healthcheck"]["test"][2:]]
    child = Child("redis", command, environment={}, cwd=folder, log=folder / "redis.log")
    child.start()
    try:
        wait_for(lambda: subprocess.run(check, env=service["environment"], capture_output=True).returncode == 0)
        yield port
    finally:
        child.stop()


def self_signed(folder):
    path = folder / "site.pem"
    subject = ["-subj", "/CN=rankbook", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", path, "-out", path, *subject]
    subprocess.run(command, check=True, capture_output=True)
    return path


@pytest.mark.faults
def test_the_composed_commands_serve_ranks_and_the_admin_over_https_and_their_checks_notice_a_stop(services, tmp_path):
    flags = dict(flag.removeprefix("--").split("=") for flag in services["postgres"]["command"][1:])
    with servers.postgres(extra_config=flags) as postgres, redis_of(services["redis"], tmp_path) as redis_port:
        env = {**services["web"]["environment"], "DATABASE_URL": postgres.url, "RANKBOOK_HTTPS": "true"}
        env["REDIS_URL"] = env["REDIS_URL"].replace("@redis:6379", f"@{LOOPBACK}:{redis_port}")
        env |= {"TMPDIR": str(tmp_path), "DJANGO_SUPERUSER_PASSWORD": "a long password"}
        with Stack(env, only=[], migrate=False) as stack:
            del stack.env["PROMETHEUS_MULTIPROC_DIR"]

            def healthy(name):
                return stack.run(*services[name]["healthcheck"]["test"][2:], f"--port={stack.port}").returncode == 0

            stack.run(*services["migrate"]["command"][1:], check=True)
            assert not healthy("web")
            for name in processes.NAMES:
                here = [f"--host={LOOPBACK}", f"--port={stack.port}", "--workers=1"] if name == "web" else []
                stack.start(name, processes.rankbook(*services[name]["command"][1:], *here))
            stack.wait_until_ready()
            assert all(map(healthy, processes.NAMES))

            certificate = self_signed(tmp_path)
            trust = ssl.create_default_context(cafile=certificate)
            with (
                nginx.running(stack.url, certificate=certificate) as url,
                httpx.Client(base_url=url, verify=trust, timeout=60, trust_env=False) as client,
            ):
                log_in(stack, client)
                write_and_read(stack, client)
            assert httpx.get(f"{stack.url}/admin/", trust_env=False).headers["Location"].startswith("https://")

            stack.stop("beat")
            wait_for(lambda: not healthy("beat"))
            stack.stop("web")
            assert is_free(stack.port)
            for name in processes.NAMES:
                assert all(json.loads(line) for line in stack.log(name).splitlines())


def log_in(stack, client):
    stack.run("createsuperuser", "--no-input", "--username=operator", "--email=operator@example.com", check=True)
    client.get("/admin/login/")
    form = {"username": "operator", "password": "a long password", "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    reply = client.post("/admin/login/", data=form, headers={"Origin": str(client.base_url).rstrip("/")})
    assert reply.status_code == 302
    assert all(cookie.secure for cookie in client.cookies.jar)
    assert client.get("/admin/").status_code == 200


def write_and_read(stack, client):
    scopes = [f"--scope={scope}" for scope in ("read", "write", "audit", "operate")]
    client.headers["Authorization"] = f"Bearer {stack.run('create_key', 'game', *scopes, check=True).stdout.strip()}"
    season = LiveBoard.create(client)
    season.fill({"mia": 5, "zed": 9})
    assert season.ranks() == [("zed", 9, 1), ("mia", 5, 2)]
    ok(client.get("/readyz"))
    assert 'rankbook_results_total{outcome="accepted"} 2.0' in client.get("/metrics").text
