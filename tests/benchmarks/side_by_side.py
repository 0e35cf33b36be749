"""Runs a suite with this checkout's code and then with an earlier commit's, and divides their figures."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[2]


def run(commit, arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--against")
    shared = parser.parse_known_args(arguments)[1]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=HERE)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        today, then = (figures(code, shared, Path(folder, "figures.json")) for code in (HERE, folder))
    print(f"Today's figures over those of {commit}:")
    for name, values in today.items():
        earlier = then.get(name, {})
        both = [key for key, value in values.items() if isinstance(value, float) and earlier.get(key)]
        if both:
            print(f"{name}: {', '.join(f'{key} {values[key] / earlier[key]:.2f}' for key in both)}")


def figures(code, arguments, file):
    command = [sys.executable, "-m", "tests.benchmarks", *arguments, "--json", file]
    subprocess.run(command, cwd=code, env={**os.environ, "PYTHONPATH": str(code)}, check=True)
    return json.loads(file.read_text())
