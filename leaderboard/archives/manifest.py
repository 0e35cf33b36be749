"""manifest.json: whose ledger an archive holds, and what each of its files must contain."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from seasons.common.errors import Problem

FORMAT = 1
BOARDS_FORMAT = 2  # for a season with boards or tie-breakers, whose files have those columns too
NAME = "manifest.json"
MAX_BYTES = 100_000


class BadArchive(Problem):
    def __init__(self, detail: str) -> None:
        super().__init__("archive_refused", detail)


class FileContent(Struct, frozen=True):
    """What a file holds once it is decompressed."""

    rows: int
    bytes: int
    sha256: str


class Part(Struct, frozen=True):
    file: str
    columns: list[str]
    content: FileContent


class _CommonFields(Struct, frozen=True):
    """What the manifest of every format has."""

    format: int
    season_id: str
    season_uid: str


class ArchiveManifest(_CommonFields, frozen=True):
    order: str
    policy: str
    ties: str
    revision: int
    leaderboard_version: int
    final_sha256: str
    entries: Part
    standings: Part


def encode(manifest: ArchiveManifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def read(folder: Path) -> ArchiveManifest:
    path = folder / NAME
    if not path.is_file():
        raise BadArchive(f"{path} is missing. Name the folder that archive_season wrote.")
    if path.stat().st_size > MAX_BYTES:
        raise BadArchive(f"{path} is too large to be the manifest of a Rankbook archive.")
    try:
        fields = json.loads(path.read_bytes())
        if (number := msgspec.convert(fields, _CommonFields).format) > BOARDS_FORMAT:
            raise BadArchive(f"{path} is of format {number}, newer than this Rankbook's {BOARDS_FORMAT}. Upgrade it.")
        return msgspec.convert(fields, ArchiveManifest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadArchive(f"{path} is damaged, or is not the manifest of a Rankbook archive: {error}.") from None
