import subprocess
import sys

import httpx
import pytest

from tests import servers
from tests.stack import CHECKOUT, Stack


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel alone, in a folder that comes before the checkout on the path."""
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


def test_the_installed_command_runs_the_service_outside_the_checkout(installed):
    with servers.postgres(fsync=False) as postgres, servers.redis() as redis:
        env = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "PYTHONPATH": str(installed)}
        with Stack(env, only=[], migrate=False) as stack:
            stack.start("up", [str(installed / "bin" / "rankbook"), "up", f"--port={stack.port}", "--workers=1"])
            stack.wait_until_ready()
            for path in ("/docs/", "/admin/login/", "/static/admin/css/base.css"):
                assert httpx.get(stack.url + path, trust_env=False).status_code == 200, path
            code = "import config; print(config.__file__)"
            assert str(installed) in stack.run("shell", "-c", code, check=True).stdout
            stack.stop("up")
