"""An archive's data files: rows in PostgreSQL's COPY text format, one a line, compressed with gzip."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from leaderboard.archives.manifest import ArchiveManifest, BadArchive, FileContent, Part

BLOCK_BYTES = 2**20


class _ContentCounter:
    def __init__(self) -> None:
        self.rows = self.bytes = 0
        self.digest = hashlib.sha256()

    def add(self, block: bytes) -> bytes:
        self.rows += block.count(b"\n")
        self.bytes += len(block)
        self.digest.update(block)
        return block

    def content(self) -> FileContent:
        return FileContent(self.rows, self.bytes, self.digest.hexdigest())


@contextmanager
def durably(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename the file once it is complete and on the disk."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir()
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write(path: Path, blocks: Iterable[bytes]) -> FileContent:
    counter = _ContentCounter()
    with durably(path) as file, gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
        for block in blocks:
            packed.write(counter.add(block))
    return counter.content()


def read(folder: Path, part: Part) -> Iterator[bytes]:
    """Yield the file's blocks. After the last, raise BadArchive unless they are exactly what was written."""
    path, counter = folder / part.file, _ContentCounter()
    if not path.is_file():
        raise BadArchive(f"{path} is missing.")
    try:
        with gzip.open(path) as packed:
            while counter.bytes <= part.content.bytes and (block := packed.read(BLOCK_BYTES)):
                yield counter.add(block)
    except EOFError:
        raise BadArchive(f"{path} is cut short.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadArchive(f"{path} is damaged: {error}.") from None
    if counter.content() != part.content:
        raise BadArchive(f"{path} does not match its checksum: it was changed, or belongs to another archive.")


def read_back(folder: Path, manifest: ArchiveManifest) -> None:
    for part in (manifest.entries, manifest.standings):
        for _ in read(folder, part):
            pass
