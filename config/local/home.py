"""The home is the folder with a local Rankbook's data. The settings import this module, so it imports no Django."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from config.local.errors import CannotStart

GENERATED_FILE = "generated.json"
GENERATED_NAMES = ("SECRET_KEY", "DATABASE_URL", "REDIS_URL")


def home() -> Path:
    """RANKBOOK_HOME, or else `rankbook` in the user's data folder."""
    if chosen := os.environ.get("RANKBOOK_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return Path(os.path.abspath(data)) / "rankbook"


@contextmanager
def writing_home() -> Iterator[None]:
    """Creates the home if it is missing, and explains a failure to write there."""
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise CannotStart(f"Cannot keep data in {home()} ({error.strerror}): set another RANKBOOK_HOME.") from None


def discovered() -> dict[str, str]:
    """Gives the settings that `up` generated in this home, or none if the file is missing or cannot be read."""
    try:
        stored = json.loads((home() / GENERATED_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    if not isinstance(stored, dict):
        return {}
    return {name: stored[name] for name in GENERATED_NAMES if isinstance(stored.get(name), str)}
