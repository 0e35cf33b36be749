import argparse
import json
import multiprocessing
import os
import platform
import secrets
import sys
from importlib import import_module
from pathlib import Path

import django
import psutil

from tests.benchmarks import side_by_side
from tests.support import servers

SUITES = {
    "boards": "many boards against one",
    "citus_nodes": "each server's CPU and WAL for a result; it needs Citus",
    "compare": "against the usual design",
    "leagues": "a league against none",
    "many_seasons": "many busy seasons, and many idle ones",
    "old_versions": "reads of a superseded version",
    "scale": "from small seasons to huge ones",
    "search": "finding players among many profiles",
    "tokens": "reads with players' tokens against reads with a key",
}
DEFAULT_SUITES = ("old_versions", "compare", "many_seasons", "boards", "leagues")


def arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Measure Rankbook over real HTTP.")
    parser.add_argument("suite", nargs="?", choices=SUITES, help=f"{SUITES}; by default {DEFAULT_SUITES}")
    parser.add_argument("--players", type=int, default=1_000_000, help="the size of the season")
    parser.add_argument("--seconds", type=int, default=5, help="compare: of each turn")
    parser.add_argument("--mixed-seconds", type=int, default=300, help="compare: of writes and reads together")
    parser.add_argument("--only", nargs="+", help="just these parts of the suite")
    parser.add_argument(
        "--seasons", nargs="+", default=["100000", "1000000", "1000000:heap", "10000000"], help="scale: SIZE[:heap]"
    )
    parser.add_argument("--busy-seasons", type=int, default=200, help="many_seasons: with one write a second each")
    parser.add_argument("--idle-seasons", type=int, default=1000, help="many_seasons: with results, but no new ones")
    parser.add_argument("--season-seconds", type=int, default=60, help="many_seasons: of each measurement")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="web processes, on both sides")
    parser.add_argument("--against", metavar="COMMIT", help="then run that commit's own suite, and give the ratios")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    return parser.parse_args()


def main():
    options = arguments()
    memory = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}")
    if options.against:
        side_by_side.run(options.against, sys.argv[1:])
        return
    if options.json:
        options.json.write_text("{}")

    def report(name, **values):
        shown = (
            f"{key} {value:,.2f}" if isinstance(value, float) else f"{key} {value}" for key, value in values.items()
        )
        print(f"{name}: {', '.join(shown)}", flush=True)
        if options.json:
            options.json.write_text(json.dumps({**json.loads(options.json.read_text()), name: values}, indent=1))

    for name in [options.suite] if options.suite else DEFAULT_SUITES:
        process = multiprocessing.get_context("fork").Process(target=run, args=(name, options, report))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"The suite {name} failed.")


def run(name, options, report):
    """Each suite has a process and stores of its own."""
    with servers.postgres() as postgres, servers.redis() as redis:
        env = {"SECRET_KEY": secrets.token_hex(32), "DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        env["RANKBOOK_RATE_PER_ADDRESS"] = "1000000"  # Every request is counted, but all come from one address.
        os.environ.update(env, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        # By name, as both import models.
        live, suite = import_module("tests.support.live"), import_module(f"tests.benchmarks.{name}")
        with live.Service(postgres.url, redis.url, env, workers=options.workers, only=[]) as service:
            service.postgres, service.redis = postgres, redis
            suite.run(service, options, report)


main()
