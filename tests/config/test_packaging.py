import re
import subprocess
import sys

import pytest

from tests.support import servers
from tests.support.live import Service
from tests.support.stack import CHECKOUT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel alone."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, CHECKOUT], check=True
    )
    return folder


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("source", ["config", "leaderboard", "scores", "seasons", "templates"])
def test_the_wheel_holds_every_module_template_static_file_query_and_script(installed, source):
    expected = files(CHECKOUT / source)
    assert expected
    assert expected <= files(installed / ("config/templates" if source == "templates" else source))


@pytest.mark.faults
@pytest.mark.timeout(1200)
def test_a_plain_install_runs_the_service_outside_the_checkout(tmp_path):
    """In an environment of its own, where the development extras cannot stand in for a missing dependency."""
    programs = tmp_path / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    install = ["--python", programs / "python", "install", "-q", "--no-compile", "-c", CHECKOUT / "constraints.txt"]
    subprocess.run([sys.executable, "-m", "pip", *install, CHECKOUT], check=True)
    with (
        servers.postgres(fsync=False) as postgres,
        servers.redis() as redis,
        Service(postgres.url, redis.url, only=[]) as service,
    ):
        service.start(
            "up", [str(programs / "rankbook"), "up", f"--port={service.port}", "--workers=1"], env={"PYTHONPATH": ""}
        )
        service.wait_until_ready()
        season = service.make_season(public=True)
        season.fill({"mia": 5})
        assert season.close()["total_players"] == 1
        for page in ("/docs/", "/admin/login/", f"/boards/{season.id}/"):
            assets = re.findall(r'"(/static/[^"]+)"', service.api.get(page).raise_for_status().text)
            assert {service.api.get(path).status_code for path in assets} == {200}, page
        service.stop("up")
        assert "Traceback" not in service.log("up")
