"""Compares the index with the ledger. Call this inside `scores.ledger.recompute.table`."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from operator import itemgetter
from typing import Any

from leaderboard import index_connections
from leaderboard.index import builder, keys
from leaderboard.index.errors import Lost
from leaderboard.index.keys import MODULUS, checksum
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.ranks import Member
from leaderboard.index.reader import IndexReader
from leaderboard.index.writer import Delta
from leaderboard.jobs import background
from leaderboard.jobs.progress import Progress
from leaderboard.leagues import index_fields
from leaderboard.verification.index_sample import TOP, Sample
from leaderboard.verification.verifier import Check, equal, none_wrong
from scores.ledger import epoch_reader
from seasons.boards import MAIN
from seasons.models import Season

Place = tuple[list[int | None], int | None, int | None, int | None]  # score and tie-breakers, rank, position, time


class Expected:
    """What the index should hold, gathered in one pass over the ledger's board, in memory that does not grow."""

    def __init__(self, manifest: Manifest, watched: set[str]) -> None:
        self.manifest = manifest
        self.watched = watched
        self.buckets = [Delta() for _ in manifest.buckets]
        self.directory = [Delta() for _ in manifest.directory]
        self.players = self.score_sum = self.rank = self.position = 0
        self.last_score: object = None
        self.board = ""  # the start of its standings' keys
        self.top: list[str] = []
        self.places: dict[str, Place] = {}

    def take(self, page: Sequence[tuple[str, Any, int, str | None]]) -> None:
        """The rows are those of `epoch_reader.ranked`."""
        for board, rows in builder.by_board(self.manifest, page):
            if board != self.board:
                self.board, self.position, self.last_score = board, 0, None
            self._rank(rows)
        packed = builder.pack(self.manifest, page)
        self.score_sum += sum(map(keys.points, map(itemgetter(1), page)))
        self.add_keys(list(chain.from_iterable(map(itemgetter(2), packed))))
        self.add_fields(packed)

    def add_fields(self, fields: Iterable[tuple[Any, ...]]) -> None:
        """Each begins with a field's name and value."""
        listed: list[list[bytes]] = [[] for _ in self.directory]
        shard_of = self.manifest.directory_shard_of
        for field in fields:
            listed[shard_of(field[0])].append(field[0] + field[1])
        for delta, group in zip(self.directory, listed, strict=True):
            delta.add(0, len(group), checksum(group))

    def add_keys(self, found: list[bytes]) -> None:
        for number, group in self.manifest.by_bucket(sorted(found)):
            self.buckets[number].add(0, len(group), checksum(group))

    def _rank(self, rows: Sequence[tuple[str, Any, int, str | None]]) -> None:
        """Count on through consecutive rows of one board."""
        if self.players == self.position:  # This is still the first board.
            self.top += [key for key, *_ in rows[: TOP - len(self.top)]]
        timed = self.manifest.codec_of(self.board or MAIN).timed
        rank, last_score, watched = self.rank, self.last_score, self.watched
        for position, (key, score, at, _) in enumerate(rows, self.position + 1):
            if timed or score != last_score:
                rank, last_score = position, score
            if key in watched:
                self.places[key] = (score if isinstance(score, list) else [score], rank, position, at)
        self.rank, self.last_score = rank, last_score
        self.players, self.position = self.players + len(rows), self.position + len(rows)

    def wrong_places(self, members: Iterable[Member]) -> list[str]:
        return [member.player_id for member in members if self.places.get(member.player_id) != _place(member)]


def _place(member: Member) -> Place:
    columns = [member.score, *(member.tiebreakers or {}).values()]
    return columns, member.rank, member.position, keys.micros(member.achieved_at) if member.achieved_at else None


def index(
    season: Season,
    manifest: Manifest,
    taken: Sample | Check,
    progress: Progress,
    newest: Callable[[], Manifest] | None = None,
) -> list[Check]:
    """Compare the manifest and the sample with the ledger, and every shard's content with the manifest.

    Where the season is being published meanwhile, `newest` gives the manifest to read each shard by.
    """
    if isinstance(taken, Check):
        return [taken]
    read_shards = partial(_check_shard_contents, newest or (lambda: manifest), progress)
    with background.running(read_shards, progress) as contents:
        return [*_check_manifest(season, manifest, taken, progress), contents()]


def _check_manifest(season: Season, manifest: Manifest, taken: Sample, progress: Progress) -> list[Check]:
    expected = Expected(manifest, {member.player_id for member in taken.top + taken.spread})
    pages = epoch_reader.ranked("TABLE recomputed", epoch_reader.board_order(season), season=season)
    expected.add_keys(keys.catalogue(epoch_reader.boards_begun(season, 1, manifest.version)))
    for page in progress.over("Comparing the index with the ledger", pages, manifest.players):
        expected.take(page)
    for changes in index_fields.changes(season, 0, manifest.version):
        expected.add_fields(map(itemgetter(0, 2), changes))
    shards = list(zip(manifest.shards, expected.buckets + expected.directory, strict=True))
    wrong = [shard.name for shard, due in shards if (shard.size, shard.checksum) != (due.size, due.checksum)]
    misplaced = [a or b for a, b in zip_longest(expected.top, (m.player_id for m in taken.top)) if a != b]
    return [
        equal("player_total", manifest.players, expected.players),
        equal("score_sum", int(manifest.score_sum), expected.score_sum),
        equal("duplicates", taken.world_keys + manifest.other_fields - sum(s.size for s in manifest.directory), 0),
        none_wrong("bucket_sums", wrong, f"{len(shards):,} shards"),
        none_wrong("top_100", misplaced + expected.wrong_places(taken.top), f"the top {len(taken.top)}"),
        none_wrong("sampled_ranks", expected.wrong_places(taken.spread), f"{len(taken.spread)} ranks"),
    ]


def _check_shard_contents(newest: Callable[[], Manifest], progress: Progress) -> Check:
    wrong, checked, low, number = [], 0, b"", 0
    manifest = newest()
    while low != keys.END or number < len(manifest.directory):
        reader = IndexReader(index_connections.for_writes(), manifest)
        if low != keys.END:  # By key rather than by number, as buckets may be split on the way.
            place = manifest.bucket_of(low)
            shard, pages = manifest.buckets[place], reader.bucket_content(place)
            following = manifest.lows[place + 1], number
        else:
            shard = manifest.directory[number]
            pages, following = reader.directory_content(shard), (low, number + 1)
        matches, read_by, manifest = _matches_checksum(shard, pages), manifest, newest()
        if matches or not expired(read_by, manifest):
            wrong += [] if matches else [shard.name]
            (low, number), checked = following, checked + 1
        progress.step("Reading every shard", checked, max(checked, len(manifest.shards)))
    return none_wrong("shard_checksums", wrong, f"{checked:,} shards")


def expired(earlier: Manifest, current: Manifest) -> bool:
    """Whether `earlier` has been replaced or is past retention, so that a failed read of it is no fault."""
    return earlier.namespace != current.namespace or earlier.version < current.oldest_readable(time.time())


def _matches_checksum(shard: Shard, pages: Iterable[Sequence[bytes]]) -> bool:
    size = total = 0
    with suppress(Lost):
        for page in pages:
            size, total = size + len(page), total + checksum(page)
        return (size, total % MODULUS) == (shard.size, shard.checksum)
    return False
