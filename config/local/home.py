"""Where a local Rankbook keeps its state, and what `rankbook up` generated there.

The settings import this module, so it imports no Django.
"""

import json
import os
from pathlib import Path

GENERATED_FILE = "generated.json"
GENERATED_NAMES = ("SECRET_KEY", "DATABASE_URL", "REDIS_URL")


def home() -> Path:
    """RANKBOOK_HOME, or else `rankbook` in the user's data folder."""
    if chosen := os.environ.get("RANKBOOK_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return Path(os.path.abspath(data)) / "rankbook"


def discovered() -> dict[str, str]:
    """The settings that `up` generated for this home: none if it never ran or is not ours."""
    try:
        stored = json.loads((home() / GENERATED_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    if not isinstance(stored, dict):
        return {}
    return {name: stored[name] for name in GENERATED_NAMES if isinstance(stored.get(name), str)}
