"""What record.py stored of the release, and how today's answers are compared with it."""

import gzip
import json
from pathlib import Path

FOLDER = Path(__file__).with_name("release_3e0ac7b")
SECRETS = json.loads((FOLDER / "secrets.json").read_text())


def read(name):
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes())


def differences(old, new, place=""):
    """Where `new` departs from `old`. An object may gain fields, and nothing else may change."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            yield from differences(old[name], new.get(name, ...), f"{place}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif old != new:
        yield f"{place}: was {old!r:.200}, and is {'missing' if new is ... else repr(new):.200}"
