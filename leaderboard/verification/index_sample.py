"""Reads a sample of ranks from an index, to compare with the ledger or with another index."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from leaderboard import index_connections
from leaderboard.index import keys
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest
from leaderboard.index.ranks import IndexBoard, Member
from leaderboard.index.reader import IndexReader, Scan
from leaderboard.verification.verifier import Check
from seasons.boards import MAIN, MAX_BOARDS, split_key, standing_key

TOP = 100
STRATA = 50


class Sample(Struct):
    """What the index answers. It is taken first, as the version may expire while the ledger is being read."""

    top: list[Member]
    spread: list[Member]
    world_keys: int


def _by_key(board: IndexBoard, members: list[Member]) -> list[Member]:
    """The members, each named by its standing's key."""
    return [replace(member, player_id=standing_key(board.board_id, member.player_id)) for member in members]


def _boards(reader: IndexReader, standing_keys: Iterable[str]) -> dict[IndexBoard, list[str]]:
    players = defaultdict(list)
    for board_id, player_id in map(split_key, standing_keys):
        players[board_id].append(player_id)
    return {IndexBoard(reader, None, board_id): ids for board_id, ids in players.items()}


def sample(manifest: Manifest) -> Sample:
    """Read the top players, and players spread over all buckets and scores together with their neighbours.

    The top is that of the first board that has anybody on it.
    """
    reader = IndexReader(index_connections.for_writes(), manifest)
    lows = [low for low in manifest.lows if low < keys.REGIONS]
    starts = lows[:: -(-len(lows) // STRATA)]
    first = Scan(keys.WORLD, keys.REGIONS, 1)
    reader.scan(first)
    top = IndexBoard(reader, None, keys.board_of(first.found[0]) if first.found else MAIN)
    if ends := top.extremes():
        steps = (ends[0] + (ends[1] - ends[0]) * step // STRATA for step in range(STRATA + 1))
        starts += [top.codec.score_key(top.low, score) for score in steps]
    in_use = top.boards_in_use("", "", MAX_BOARDS)
    starts += [keys.board(None, board_id)[0] for board_id in in_use[:: max(1, len(in_use) // STRATA)]]
    scans = [Scan(start, keys.REGIONS, 1) for start in set(starts)]
    reader.scan(*scans)
    found = set()
    for key in chain.from_iterable(scan.found for scan in scans):
        board = top.sibling(keys.board_of(key))
        found.add(standing_key(board.board_id, board.codec.split(board.low, key)[0].decode(errors="replace")))
    spread = []
    for board, players in _boards(reader, sorted(found)).items():
        spread += _by_key(board, [*board.members(players), *chain.from_iterable(board.around_each(players, 2))])
    return Sample(_by_key(top, top.page(None, TOP)), spread, reader.counts([keys.REGIONS])[keys.REGIONS])


def differences(old: Manifest, new: Manifest) -> tuple[list[str], int]:
    """Sampled standings whose rank or neighbours differ between two indexes of one version, and the number asked."""
    old_reader, new_reader = (IndexReader(index_connections.for_writes(), manifest) for manifest in (old, new))
    taken = sample(new)
    asked = sorted({member.player_id for member in taken.top[:10] + taken.spread[::5]})
    wrong: set[str] = set()
    for board, players in _boards(new_reader, asked).items():
        earlier = IndexBoard(old_reader, None, board.board_id)
        ranks = zip(earlier.members(players), board.members(players), strict=True)
        differing = {a.player_id for a, b in ranks if a != b}
        differing.update(player for player in players[::4] if earlier.around(player, 3) != board.around(player, 3))
        wrong.update(standing_key(board.board_id, player) for player in differing)
    return sorted(wrong), len(asked)


def try_sample(manifest: Manifest) -> Sample | Check:
    try:
        return sample(manifest)
    except (Lost, UnicodeDecodeError, OverflowError, IndexError) as error:  # All but Lost are from a mangled key.
        return Check("index_readable", False, str(error))
