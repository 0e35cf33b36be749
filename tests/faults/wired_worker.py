"""Given to Celery as `--include`: puts a tripwire on each step, and notes which process did what."""

import os
import sys
import threading
import traceback
from pathlib import Path

from celery.signals import task_postrun

from leaderboard import closing
from leaderboard.finals import chunks, storing
from leaderboard.index import pointer, scripts, writer
from leaderboard.index.store import Store
from leaderboard.jobs import leases
from leaderboard.leagues import seating
from leaderboard.publishing import apply_epoch, current_version, garbage_collection, latency
from leaderboard.verification import proven_finals, rebuild, verifier
from seasons import epochs, lifecycle
from tests.faults.tripwires import FOLDER, Tripwire

folder = Path(os.environ[FOLDER])


def wire(step, owner, name, *, after=False, inside=None):
    function, tripwire = getattr(owner, name), Tripwire(folder, step)

    def wired(*args, **kwargs):
        here = inside is None or _inside(inside)
        if here and not after:
            tripwire.trip()
        result = function(*args, **kwargs)
        if here and after:
            tripwire.trip()
        return result

    setattr(owner, name, wired)


def wire_halfway(step, script, *, inside=None):
    """Trips when half of a batch's calls of this script have reached Redis."""
    run, tripwire = Store.run, Tripwire(folder, step)

    def wired(store, commands):
        places = [place for place, command in enumerate(commands) if command[1] == script.sha]
        if places and tripwire.armed and (inside is None or _inside(inside)):
            run(store, commands[: places[(len(places) - 1) // 2] + 1])
            tripwire.trip()
        return run(store, commands)

    Store.run = wired


def _inside(function):
    """The task's own thread counts, as it may have handed its commands to another."""
    task = sys._current_frames()[threading.main_thread().ident]
    return any(frame.f_code.co_name == function for frame, _ in traceback.walk_stack(task))


def note(name, line):
    with (folder / name).open("a") as notes:
        print(os.getpid(), line, file=notes)


def noting_apply(store, base, *changes, apply=writer.apply):
    tally = apply(store, base, *changes)
    note("applied", f"{base.season} {base.version + 1}")
    return tally


@task_postrun.connect
def note_task(task, **_):
    note("finished", task.name)


writer.apply = noting_apply
# So that a test waits less for a lost worker to be given up.
leases.JOB_SECONDS = leases.SECONDS
closing.FROZEN_SECONDS = 5
seating.PAGE = 5  # so that a small league takes several pages

wire("after the seal", apply_epoch, "next_version", inside="_next_version")
wire_halfway("amid the directory", scripts.change_directory)
wire_halfway("amid the buckets", scripts.change_bucket)
wire_halfway("amid verifying", scripts.complete)
wire_halfway("amid a split", scripts.load, inside="split_large")
wire("before the manifest", pointer, "save_manifest", inside="flip_all")
wire("after the manifest", current_version, "_compare_and_set")
wire("before the pointer", pointer, "move", inside="flip_all")
wire("after the pointer", latency, "record_all")
wire_halfway("amid several seasons", scripts.change_bucket, inside="publish_many")
wire_halfway("amid a helper's part", scripts.change_bucket, inside="publish_part")
wire("before the coordinator's parts", apply_epoch, "_collect")

wire("amid seating", seating, "_write", after=True)
wire("after seating", seating, "seat", after=True)
wire("after waking the next period", seating, "wake_later_periods", after=True)

wire_halfway("amid building", scripts.load, inside="build")
wire("before taking over", rebuild, "_take_over")
wire("after taking over", current_version, "flip", inside="_take_over", after=True)

wire("after the high-water mark", lifecycle, "fix_high_water", after=True)
wire("after the amendment's seal", epochs, "seal", inside="_amend", after=True)
wire("amid reconciling", verifier, "standings", after=True)
wire("before storing", storing, "draft")
wire("amid storing", chunks, "store", after=True)
wire("before the commit", lifecycle, "mark_final", after=True)
wire("after the commit", proven_finals, "make", after=True)
wire("amid releasing the index", garbage_collection, "sweep", inside="_release_index", after=True)
