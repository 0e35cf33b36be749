"""Prometheus's own checker. `make test` puts Debian's beside the interpreter, as conda-forge has none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run(*arguments, text=None):
    program = shutil.which("promtool", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not program:
        pytest.skip("promtool is not on PATH")
    finished = subprocess.run([program, *arguments], input=text, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
