"""The real command, with an output that does not take all of it."""

import os
import resource
import subprocess
from functools import partial

import pytest

from config.local import processes


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def export(request, season):
    season.fill({f"player-{n}": n for n in range(20)})
    env = {**os.environ, "PYTHONUNBUFFERED": request.param, "PYTHONDONTWRITEBYTECODE": "1"}
    command = processes.rankbook("export_standings", season.id)
    return partial(subprocess.run, command, env=env, stderr=subprocess.PIPE, text=True)


def test_an_export_that_is_cut_short_fails_in_one_line(export, tmp_path):
    with (tmp_path / "standings.csv").open("wb") as file:
        finished = export(stdout=file, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (500, 500)))
    assert finished.stderr == "CommandError: The standings were not written whole: File too large.\n"
    assert finished.returncode == 1


def test_an_export_whose_reader_has_left_ends_quietly(export):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        finished = export(stdout=pipe)
    assert (finished.returncode, finished.stderr) == (1, "")
