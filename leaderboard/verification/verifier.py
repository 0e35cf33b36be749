"""Compares the standings table and the index with the ledger. Call these inside `scores.ledger.recompute.table`."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest

import msgspec
from msgspec import Struct

from leaderboard import index_connections
from leaderboard.index import keys
from leaderboard.index.errors import Lost
from leaderboard.index.keys import MODULUS, checksum
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.ranks import IndexBoard, Member
from leaderboard.index.reader import IndexReader, Scan
from leaderboard.index.writer import Delta
from leaderboard.jobs.progress import Progress
from leaderboard.models import Verification
from scores.ledger import epoch_reader, recompute
from seasons.models import Season

TOP = 100
STRATA = 50

Place = tuple[int | None, int | None, int | None, int | None]  # score, rank, position, time


class Check(Struct):
    name: str
    passed: bool
    detail: str


class Sample(Struct):
    """What the index answers. It is taken first, as the version may expire while the ledger is being read."""

    top: list[Member]
    spread: list[Member]
    world_keys: int


def record(season: Season, purpose: str, version: int, checks: Sequence[Check]) -> Verification:
    passed = all(check.passed for check in checks)
    return Verification.objects.create(
        season=season, purpose=purpose, version=version, passed=passed, checks=msgspec.to_builtins(checks)
    )


def equal(name: str, found: object, expected: object) -> Check:
    return Check(name, found == expected, f"{found}" if found == expected else f"{found}, but should be {expected}")


def none_wrong(name: str, wrong: Sequence[str], checked: str) -> Check:
    return Check(name, not wrong, f"{len(wrong):,} wrong, such as {wrong[0]!r}" if wrong else checked)


def standings(season: Season, version: int) -> Check:
    count, example = 0, ""
    for players in recompute.damaged(season, version):
        count, example = count + len(players), players[0]
    return Check("standings", not count, f"{count:,} wrong, such as {example!r}" if count else "all follow the ledger")


def sample(manifest: Manifest) -> Sample:
    """Read the top players, and players spread over all buckets and scores together with their neighbours."""
    reader = IndexReader(index_connections.for_writes(), manifest)
    board = IndexBoard(reader)
    lows = [low for low in manifest.lows if low < board.high]
    starts = lows[:: -(-len(lows) // STRATA)]
    if ends := board.extremes():
        steps = (ends[0] + (ends[1] - ends[0]) * step // STRATA for step in range(STRATA + 1))
        starts += [manifest.codec.score_key(keys.WORLD, score) for score in steps]
    scans = [Scan(start, board.high, 1) for start in set(starts)]
    reader.scan(*scans)
    found = {manifest.codec.split(keys.WORLD, key)[0].decode(errors="replace") for scan in scans for key in scan.found}
    players = sorted(found)
    spread = board.members(players) + [member for player in players for member in board.around(player, 2)]
    return Sample(board.page(None, TOP), spread, reader.counts([board.high])[board.high])


def differences(old: Manifest, new: Manifest) -> tuple[list[str], int]:
    """Sampled players whose rank or neighbours differ between two indexes of one version, and the number asked."""
    boards = [IndexBoard(IndexReader(index_connections.for_writes(), manifest)) for manifest in (old, new)]
    taken = sample(new)
    players = sorted({member.player_id for member in taken.top[:10] + taken.spread[::5]})
    ranks = zip(*(board.members(players) for board in boards), strict=True)
    wrong = {a.player_id for a, b in ranks if a != b}
    wrong.update(player for player in players[::4] if boards[0].around(player, 3) != boards[1].around(player, 3))
    return sorted(wrong), len(players)


def try_sample(manifest: Manifest) -> Sample | Check:
    try:
        return sample(manifest)
    except (Lost, UnicodeDecodeError, OverflowError, IndexError) as error:  # All but Lost are from a mangled key.
        return Check("index_readable", False, str(error))


class Expected:
    """What the index should hold, gathered in one pass over the ledger's board, in memory that does not grow."""

    def __init__(self, manifest: Manifest, watched: set[str]) -> None:
        self.manifest = manifest
        self.watched = watched
        self.buckets = [Delta() for _ in manifest.buckets]
        self.directory = [Delta() for _ in manifest.directory]
        self.players = self.score_sum = self.rank = 0
        self.last_score: int | None = None
        self.top: list[str] = []
        self.places: dict[str, Place] = {}

    def take(self, page: Sequence[tuple[str, int, int, str | None]]) -> None:
        manifest, codec = self.manifest, self.manifest.codec
        self.top += [player_id for player_id, *_ in page[: TOP - len(self.top)]]
        found: list[bytes] = []
        listed: list[list[bytes]] = [[] for _ in self.directory]
        rank, last_score, watched = self.rank, self.last_score, self.watched
        for position, (player_id, score, at, region) in enumerate(page, self.players + 1):
            if codec.timed or score != last_score:
                rank, last_score = position, score
            if player_id in watched:
                self.places[player_id] = (score, rank, position, at)
            player, standing = player_id.encode(), codec.standing(score, at, region)
            found += codec.keys(player, standing)
            listed[manifest.directory_shard_of(player)].append(player + standing)
        self.rank, self.last_score = rank, last_score
        self.players += len(page)
        self.score_sum += sum(score for _, score, _, _ in page)
        for number, group in manifest.by_bucket(sorted(found)):
            self.buckets[number].add(0, len(group), checksum(group))
        for delta, group in zip(self.directory, listed, strict=True):
            delta.add(0, len(group), checksum(group))

    def wrong_places(self, members: Iterable[Member]) -> list[str]:
        return [
            m.player_id
            for m in members
            if self.places.get(m.player_id)
            != (m.score, m.rank, m.position, m.achieved_at and keys.micros(m.achieved_at))
        ]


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
    expected = Expected(manifest, {member.player_id for member in taken.top + taken.spread})
    pages = epoch_reader.ranked("TABLE recomputed", epoch_reader.board_order(season))
    for page in progress.over("Comparing the index with the ledger", pages, manifest.players):
        expected.take(page)
    shards = list(zip(manifest.shards, expected.buckets + expected.directory, strict=True))
    wrong = [shard.name for shard, due in shards if (shard.size, shard.checksum) != (due.size, due.checksum)]
    misplaced = [a or b for a, b in zip_longest(expected.top, (m.player_id for m in taken.top)) if a != b]
    return [
        equal("player_total", manifest.players, expected.players),
        equal("score_sum", int(manifest.score_sum), expected.score_sum),
        equal("duplicates", taken.world_keys - sum(shard.size for shard in manifest.directory), 0),
        none_wrong("bucket_sums", wrong, f"{len(shards):,} shards"),
        none_wrong("top_100", misplaced + expected.wrong_places(taken.top), f"{len(taken.top)} players"),
        none_wrong("sampled_ranks", expected.wrong_places(taken.spread), f"{len(taken.spread)} ranks"),
        _check_shard_contents(newest or (lambda: manifest), progress),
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
