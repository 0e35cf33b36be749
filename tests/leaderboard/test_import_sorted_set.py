import io
import socket
import subprocess

import pytest
import redis
from django.core.management import CommandError, call_command

from leaderboard import sorted_set_import
from scores.imports.options import Options
from seasons.models import AuditEvent
from tests.scores.imports.test_import_scores import standings
from tests.support import servers


@pytest.fixture(scope="module")
def old_server():
    with servers.redis() as server:
        yield server


@pytest.fixture
def old(old_server):
    with redis.Redis.from_url(old_server.url) as client:
        client.flushall()
        yield client


@pytest.fixture
def run(old_server, capsys):
    def run(board, *flags, url=old_server.url, key="board"):
        out = io.StringIO()
        try:
            call_command("import_sorted_set", board.id, url, key, *flags, stdout=out, stderr=out)
        except CommandError as error:
            out.write(f"failed: {error}")
        assert old_server.password not in f"{out.getvalue()}{capsys.readouterr()}"
        return out.getvalue()

    return run


def test_every_member_of_a_set_of_many_pages_arrives_once(make_season, old, old_server, run):
    board = make_season(policy="sum", min_score=-5, max_score=2**53 - 1)
    members = {f"p{n}": n % 9 - 5 for n in range(2500)} | {"玩家": 2**53 - 1, "007": 0}
    old.zadd("board", members)
    assert "2,502 new. Dry run" in run(board, "--dry-run")
    assert standings(board.id) == {}
    assert "2,502 new." in run(board)
    assert "0 new, 2,502 already recorded" in run(board)
    assert standings(board.id) == members
    assert old_server.password not in str(list(AuditEvent.objects.values()))


def test_fractions_are_refused_until_a_scale_makes_them_whole(make_season, old, run):
    board = make_season()
    old.zadd("board", {"a": 0.07, "b": 12.3, "c": 4})
    assert "player 'a': score 0.07 is not a whole number" in run(board)
    assert "failed: 1 problem" in run(board, "--scale", "10")
    assert "failed: --scale" in run(board, "--scale", "0")
    assert standings(board.id) == {}
    run(board, "--scale", "100")
    assert standings(board.id) == {"a": 7, "b": 1230, "c": 400}


def test_members_that_cannot_be_players_are_named_and_nothing_is_written(make_season, old, run):
    board = make_season()
    old.zadd("board", {"good": 1, b"Zo\xeb": 1, "a/b": 1, " x": 1, "low": -1, "top": float("inf"), "big": 2**53})
    said = run(board)
    for name in ("xeb': the member is not UTF-8", "'a/b'", "' x'", "'low'", "'top'", "'big'", "failed: 6 problems"):
        assert name in said
    assert standings(board.id) == {}


@pytest.mark.parametrize(("policy", "score"), [("best", 15), ("sum", 10), ("latest", 10)])
def test_a_changed_score_is_picked_up_only_where_it_cannot_count_twice(make_season, old, run, policy, score):
    board = make_season(policy=policy)
    old.zadd("board", {"a": 10})
    run(board)
    old.zincrby("board", 5, "a")
    assert ("imported before with another score" in run(board)) == (policy != "best")
    assert standings(board.id) == {"a": score}


def test_a_later_run_with_its_own_time_moves_only_the_scores_that_improved(make_season, old, run):
    board = make_season()
    old.zadd("board", {"a": 10, "b": 5})
    run(board, "--finished-at", "01/02/2020 13:00", "--timezone", "Europe/Berlin", "--date-order", "dmy")
    old.zincrby("board", 2, "b")
    run(board, "--finished-at", "2020-03-01T12:00:00Z")
    assert "0 new, 2 already recorded" in run(board, "--finished-at", "2020-03-01T13:00:00+01:00")
    board.publish()
    assert [(member["score"], member["achieved_at"]) for member in board.top()] == [
        (10, "2020-02-01T12:00:00Z"),
        (7, "2020-03-01T12:00:00Z"),
    ]


def test_no_member_is_skipped_when_others_move_during_the_read(make_season, old, old_server):
    board = make_season()
    old.zadd("board", {f"p{n}": n for n in range(2500)})

    def overtake(phase, done, total):
        if phase == "reading":
            old.zadd("board", {f"p{n}": 5000 + n for n in range(100)})

    sorted_set_import.import_sorted_set(board.id, old_server.url, "board", Options(), actor="test", progress=overtake)
    assert len(standings(board.id)) == 2500


def test_a_wrong_key_is_explained(make_season, old, run):
    board = make_season()
    old.set("text", "x")
    assert "there is no key 'board'" in run(board)
    assert "is a string, not a sorted set" in run(board, key="text")


def test_no_failure_prints_the_password(make_season, old_server, run):
    board, secret, here = make_season(), old_server.password, f"127.0.0.1:{old_server.port}"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "did not answer" in run(board, url=f"redis://:{secret}@127.0.0.1:{deaf.getsockname()[1]}")
    assert "refused the user or the password" in run(board, url=f"redis://:{secret}x@{here}")
    assert "database number" in run(board, url=f"redis://:{secret}@{here}/99")
    for url in (f":{secret}@{here}", f"redis://:x{secret}/y@{here}", f"redis://{here}?pasword={secret}"):
        assert "failed: REDIS_URL" in run(board, url=url)


def test_a_tls_source_must_have_a_trusted_certificate_for_its_name(make_season, run, tmp_path):
    board, key, certificate = make_season(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    tls = {"tls-port": port, "tls-cert-file": certificate, "tls-key-file": key, "tls-auth-clients": "no"}
    with servers.redis(extra_config={name: str(value) for name, value in tls.items()}) as server:
        with redis.Redis.from_url(server.url) as client:
            client.zadd("board", {"a": 1})
        login, trust = f"rediss://:{server.password}", f"?ssl_ca_certs={certificate}"
        assert "certificate is not trusted" in run(board, url=f"{login}@127.0.0.1:{port}")
        assert "another host name" in run(board, url=f"{login}@localhost:{port}{trust}")
        assert "1 new" in run(board, url=f"{login}@127.0.0.1:{port}{trust}")
