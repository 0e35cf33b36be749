import json
import re
import signal
import socket
import subprocess
from contextlib import suppress

import psutil
import psycopg
import pytest

from config.local import processes
from config.local.child import is_alive
from config.local.ports import free_port
from config.local.readiness import why_not_ready
from tests.support.stack import clean_environment, wait_for


class Home:
    def __init__(self, folder):
        self.path = folder / "my home"
        self.output = folder / "output"
        self.env = {**clean_environment(), "RANKBOOK_HOME": str(self.path)}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None

    def up(self):
        command = processes.rankbook("up", f"--port={self.port}", "--workers=1")
        self.output.unlink(missing_ok=True)  # What an earlier `up` left running may still write to it.
        with self.output.open("w") as output:
            self.process = subprocess.Popen(command, env=self.env, stdout=output, stderr=output)
        wait_for(lambda: self.url in self.output.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None

    def run(self, *arguments, **env):
        command = processes.rankbook(*arguments)
        return subprocess.run(command, env={**self.env, **env}, capture_output=True, text=True, timeout=120)

    def child(self, name):
        with suppress(FileNotFoundError, IndexError, psutil.NoSuchProcess):
            return psutil.Process(int((self.path / "run" / f"{name}.pid").read_text().split()[0]))

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def generated(self):
        return json.loads((self.path / "generated.json").read_text())


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    if home.process:
        home.process.terminate()
        home.process.wait()
        print(home.output.read_text())


def one_line(finished):
    assert finished.returncode == 1
    [line] = finished.stderr.splitlines()
    return line


@pytest.mark.faults
def test_up_keeps_its_secrets_restarts_what_dies_and_takes_everything_with_it_when_killed(home):
    home.up()
    assert why_not_ready(home.url) is None
    assert "already running" in one_line(home.run("up", f"--port={free_port()}"))

    for name in ("", "generated.json", "postgres", "redis", "redis/redis.conf"):
        assert (home.path / name).stat().st_mode & 0o077 == 0, name
    passwords = [json.loads(path.read_text())["password"] for path in home.path.glob("*/address.json")]
    assert len(passwords) == 2
    for process in home.family():
        with suppress(psutil.NoSuchProcess):
            assert not any(password in " ".join(process.cmdline()) for password in passwords)

    names = ("postgres", "redis", "web", "publish", "jobs", "beat")
    victims = [home.child(name) for name in names]
    orphans = [orphan for victim in victims for orphan in victim.children(recursive=True)]
    for victim in victims:
        victim.kill()
    wait_for(lambda: all(home.child(name) not in (None, *victims) for name in names))
    wait_for(lambda: why_not_ready(home.url) is None)
    assert not any(map(is_alive, orphans))

    family = home.family()
    home.process.kill()
    wait_for(lambda: not any(map(is_alive, family)))


def test_up_clears_what_a_killed_one_left_keeps_the_data_and_stops_cleanly(home):
    home.up()
    generated = home.generated()
    assert home.run("create_key", "kept", "--scope", "read").returncode == 0
    with psycopg.connect(generated["DATABASE_URL"]) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7")
    left = home.family()
    for process in psutil.Process(home.process.pid).children():
        if process.cmdline()[0] == "/bin/sh":
            process.kill()
    home.process.kill()
    home.process.wait()

    home.up()
    assert not any(map(is_alive, left))
    assert home.generated() == generated
    with psycopg.connect(generated["DATABASE_URL"]) as connection:
        assert connection.execute("TABLE kept").fetchall() == [(7,)]

    family = home.family()
    home.process.send_signal(signal.SIGTERM)
    assert home.process.wait() == 0
    assert not any(map(is_alive, family))
    # On a busy machine, beat's first tasks expire before the workers have started.
    starting, running = home.output.read_text().split("Rankbook is ready")
    starting = re.sub(".* waited too long in its queue.*", "", starting)
    assert not re.search("WARNING|ERROR|Traceback", starting + running)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_while_starting_leaves_no_process(home, number):
    home.process = subprocess.Popen(
        processes.rankbook("up", f"--port={home.port}"),
        env=home.env,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    home.output.touch()
    wait_for(lambda: home.child("migrate"))
    family = home.family()
    home.process.send_signal(number)
    assert home.process.wait() == 0
    assert not any(map(is_alive, family))


def test_a_taken_port_gets_one_line_even_if_its_owner_would_share_it(home):
    with socket.create_server(("127.0.0.1", home.port), reuse_port=True):
        assert "is taken" in one_line(home.run("up", f"--port={home.port}"))


def test_an_outside_database_that_is_down_is_named_and_none_is_started_in_its_place(home):
    finished = home.run("up", f"--port={home.port}", DATABASE_URL=f"postgresql://me@127.0.0.1:{free_port()}/mine")
    assert finished.returncode == 1
    assert "Connection refused" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert not (home.path / "postgres").exists()
