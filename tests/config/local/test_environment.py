import pytest

from config.local.environment import allowed_hosts, record_generated
from config.local.home import discovered


@pytest.mark.parametrize(
    ("host", "chosen", "expected"),
    [
        ("127.0.0.1", "", "localhost,127.0.0.1,[::1]"),
        ("0.0.0.0", "", "*"),
        ("0.0.0.0", "a.example, b.example", "a.example,b.example,localhost,127.0.0.1,[::1]"),
    ],
)
def test_allowed_hosts_let_in_whoever_can_reach_the_address(monkeypatch, host, chosen, expected):
    monkeypatch.setenv("ALLOWED_HOSTS", chosen)
    assert allowed_hosts(host) == expected


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff", b'{"SECRET_KEY": 1}'])
def test_nothing_is_discovered_in_a_damaged_home(monkeypatch, tmp_path, content):
    monkeypatch.setenv("RANKBOOK_HOME", str(tmp_path))
    (tmp_path / "generated.json").write_bytes(content)
    assert discovered() == {}


def test_the_secret_key_is_kept_and_a_store_no_longer_ours_is_forgotten(monkeypatch, tmp_path):
    monkeypatch.setenv("RANKBOOK_HOME", str(tmp_path))
    first = record_generated({"REDIS_URL": "redis://ours"})
    record_generated({})
    assert discovered() == {"SECRET_KEY": first["SECRET_KEY"]}
