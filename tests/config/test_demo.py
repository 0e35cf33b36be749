"""`rankbook demo`, used as a newcomer would."""

import re
import shlex
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from config.local import processes
from config.local.ports import free_port
from tests.support.client import Board, ok
from tests.support.leagues import Period
from tests.support.stack import clean_environment, wait_for


@contextmanager
def demo(folder, *flags, **env):
    """Gives a client and all that was printed."""
    port, output = free_port(), folder / "output"
    command = processes.rankbook("demo", f"--port={port}", "--workers=1", *flags)
    with output.open("w") as file:
        process = subprocess.Popen(command, env={**clean_environment(), **env}, stdout=file, stderr=file)
    try:
        wait_for(lambda: "Other rankbook commands" in output.read_text() or process.poll() is not None, seconds=240)
        assert process.poll() is None
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            yield client, output.read_text()
    finally:
        process.terminate()
        process.wait()
        print(output.read_text())
    assert process.returncode == 0 and "Traceback" not in output.read_text()


def password_in(printed):
    return re.search(r"Login +admin +(\S+)", printed)[1]


def logs_in(client, password):
    client.cookies.clear()
    client.get("/admin/login/")
    form = {"username": "admin", "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post("/admin/login/", data=form).status_code == 302


def curl(client, line):
    """What the printed line asks for, without needing curl."""
    _, url, *words = shlex.split(line.replace("\\\n", ""))
    flags = list(zip(words[::2], words[1::2], strict=True))
    headers = dict(value.split(": ") for flag, value in flags if flag == "-H")
    body = dict(flags).get("-d")
    return ok(client.request("POST" if body else "GET", url, headers=headers, content=body))


def test_the_demo_does_what_it_prints_and_a_second_run_goes_on_with_its_data(tmp_path):
    elsewhere = {"XDG_DATA_HOME": str(tmp_path), "DATABASE_URL": f"postgresql:///real?host={tmp_path}/no-server"}
    with demo(tmp_path, "--players=200", **elsewhere) as (client, first):
        assert "Ignoring DATABASE_URL" in first
        assert not (tmp_path / "rankbook").exists()
        for address in re.findall(r"(?m)^  [A-Z].* (http\S+)$", first):
            assert client.get(address, follow_redirects=True).status_code == 200
        assert logs_in(client, password_in(first))

        read, write = re.findall(r"curl (?:.*\\\n)*.*", first)
        top = curl(client, read)
        assert top["total_players"] == 200 and all(member["profile"]["display_name"] for member in top["members"])
        live, before = Board(client, "demo"), Board(client, "demo").ranks()[:15]
        wait_for(lambda: live.ranks()[:15] != before)
        assert curl(client, write)["outcome"] == "accepted"
        wait_for(lambda: live.rank("you")["tier"] == "Grandmaster")
        wait_for(lambda: Board(client, "demo-weekly").top())
        racing = Board(client, "demo-racing")
        (record, *_) = wait_for(lambda: racing.top(board_id="track-harbour", include="metadata"))
        assert re.fullmatch(r"\d:\d\d\.\d{3}", record["score_text"]) and record["metadata"]["car"]
        assert record["tiebreakers"].keys() == {"lap"} and racing.rank(record["player_id"])["rank"]

        league = Period(client, "demo-league")
        wait_for(lambda: league.league("p1")["placement"] == "seated")
        last_week = Board(client, ok(league.get(""))["previous_season_id"]).pages("finals/1/standings", "members")
        promoted = next(line for line in last_week if (line["division"], line["move"]) == ("Silver", "up"))
        assert league.league(promoted["player_id"])["division"] == "Gold"
        assert "Promotion zone" in client.get("/boards/demo-league/", params={"player": promoted["player_id"]}).text

        (change,) = [
            c for c in ok(Board(client, "demo-preseason").get("finals/2/changes"))["changes"] if c["old"]["rank"] == 1
        ]
        assert change["old"]["score"] == 9999 > change["new"]["score"]

    with demo(tmp_path, **elsewhere) as (client, second):
        assert "Loading" not in second
        assert Board(client, "demo").rank("you")["total_players"] == 201
        assert len(Board(client, "demo-preseason").finals()) == 2
        assert logs_in(client, password_in(second)) and not logs_in(client, password_in(first))


@pytest.mark.parametrize(
    ("flag", "reason"), [("--players=100", "holds a real installation"), ("--players=0", "from 10")]
)
def test_the_demo_leaves_a_real_installation_untouched(tmp_path, flag, reason):
    (tmp_path / "generated.json").write_text("{}")
    env = {**clean_environment(), "RANKBOOK_HOME": str(tmp_path)}
    finished = subprocess.run(processes.rankbook("demo", flag), env=env, capture_output=True, text=True, timeout=120)
    (line,) = finished.stderr.splitlines()
    assert finished.returncode == 1 and reason in line
    assert [path.name for path in tmp_path.iterdir()] == ["generated.json"]
