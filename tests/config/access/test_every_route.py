"""Calls every route in the schema with every kind of credential. A new route needs a line in ROUTES."""

from datetime import timedelta
from enum import Enum, auto

import pytest
from django.utils import timezone

from config.access import keys, tokens
from config.access.models import SCOPES
from tests.support import client
from tests.support.client import code, ok, unique
from tests.support.credentials import key_holder, token_holder


class Kind(Enum):
    BOARDS = auto()  # It reads the season in its path. A token may use it, and anybody if the season is public.
    DOWNLOAD = auto()  # The same, but no token may use it.
    ONE_SEASON = auto()  # It needs a key that reaches the season or series in its path.
    NAMED_IN_BODY = auto()  # It needs a key that reaches what its body names.
    PROFILE = auto()  # It needs a key that reaches every season in which the player has an entry.
    LIST = auto()  # It lists what the key reaches.
    PUBLIC_LIST = auto()  # It lists what is public, and what the key or token reaches.
    ALL_SEASONS = auto()  # It needs a key that is not limited.


ROUTES = {
    "list_seasons": ("read", Kind.PUBLIC_LIST),
    "get_season": ("read", Kind.BOARDS),
    "get_top": ("read", Kind.BOARDS),
    "get_rank": ("read", Kind.BOARDS),
    "get_neighbors": ("read", Kind.BOARDS),
    "look_up_players": ("read", Kind.BOARDS),
    "get_friends": ("read", Kind.BOARDS),
    "get_distribution": ("read", Kind.BOARDS),
    "list_boards": ("read", Kind.BOARDS),
    "list_player_ranks": ("read", Kind.BOARDS),
    "get_league": ("read", Kind.BOARDS),
    "list_finals": ("read", Kind.BOARDS),
    "get_final_standings": ("read", Kind.BOARDS),
    "get_final_changes": ("read", Kind.BOARDS),
    "get_final_csv": ("read", Kind.DOWNLOAD),
    "create_player_token": ("read", Kind.NAMED_IN_BODY),
    "apply_score": ("write", Kind.ONE_SEASON),
    "apply_scores": ("write", Kind.ONE_SEASON),
    "put_player": ("write", Kind.PROFILE),
    "put_players": ("write", Kind.PROFILE),
    "erase_player": ("write", Kind.ALL_SEASONS),
    "export_player": ("audit", Kind.ALL_SEASONS),
    "ban_player": ("operate", Kind.ALL_SEASONS),
    "unban_player": ("operate", Kind.ALL_SEASONS),
    "erase_player_everywhere": ("operate", Kind.ALL_SEASONS),
    "list_changes": ("audit", Kind.ONE_SEASON),
    "get_past_rank": ("audit", Kind.ONE_SEASON),
    "get_history": ("audit", Kind.ONE_SEASON),
    "list_held": ("audit", Kind.ONE_SEASON),
    "get_correction": ("audit", Kind.ONE_SEASON),
    "get_series": ("audit", Kind.ONE_SEASON),
    "list_series": ("audit", Kind.LIST),
    "metrics": ("audit", Kind.ALL_SEASONS),
    "create_season": ("operate", Kind.NAMED_IN_BODY),
    "edit_season": ("operate", Kind.ONE_SEASON),
    "delete_season": ("operate", Kind.ONE_SEASON),
    "delete_series": ("operate", Kind.ONE_SEASON),
    "close_season": ("operate", Kind.ONE_SEASON),
    "finalize_season": ("operate", Kind.ONE_SEASON),
    "cancel_season": ("operate", Kind.ONE_SEASON),
    "create_series": ("operate", Kind.NAMED_IN_BODY),
    "edit_series": ("operate", Kind.ONE_SEASON),
    "create_correction": ("operate", Kind.ONE_SEASON),
    "apply_corrections": ("operate", Kind.ONE_SEASON),
    "accept_held": ("operate", Kind.ONE_SEASON),
    "reject_held": ("operate", Kind.ONE_SEASON),
    "record_payout": ("operate", Kind.ONE_SEASON),
    "void_payout": ("operate", Kind.ONE_SEASON),
}
LEAGUE = {"divisions": [{"name": "bronze"}], "cohort_size": 10}
LET_IN, OUT_OF_REACH, TOKEN_REFUSED = "let in", (403, "out_of_reach"), (403, "token_refused")


@pytest.fixture(scope="module")
def routes(anonymous):
    paths = ok(anonymous.get("/openapi.json"))["paths"]
    found = {op["operationId"]: (method, path) for path, methods in paths.items() for method, op in methods.items()}
    return found | {"metrics": ("get", "/metrics")}


class Game:
    """A private final, a public final and a private series whose ids share a prefix, and one player."""

    def __init__(self, api):
        self.prefix, self.player = unique("g"), unique("p")
        self.private, self.public, self.series = (f"{self.prefix}-{name}" for name in ("private", "public", "series"))
        for name in (self.private, self.public):
            season = client.Board.create(api, season_id=name, public=name == self.public, league=LEAGUE)
            season.fill({self.player: 5})
            season.close()
        ok(api.post("/internal/v1/series", json={"series_id": self.series, "cron": "monthly"}), 201)
        # With an entry, the series survives the callers who are let in to delete it.
        client.Board(api, self.series).send(self.player, 5, finished_at=timezone.now().isoformat())

    def request(self, operation, method, path, season_id):
        names = {"season_id": season_id, "series_id": self.series, "player_id": self.player}
        bodies = {
            "create_player_token": {"player_id": self.player, "seasons": [self.private]},
            "create_season": {"season_id": self.private},
            "create_series": {"series_id": self.series, "cron": "monthly"},
            "put_players": {"players": [{"player_id": self.player}]},
            **{key: {"player_ids": [self.player]} for key in ("look_up_players", "get_friends")},
        }
        url = path.format(**names, revision=1, held_id=1, correction_id="c")
        if method == "get":
            return {"method": method, "url": url, "params": {"limit": 1000}}
        return {"method": method, "url": url, "json": bodies.get(operation, {})}


@pytest.fixture(scope="module")
def game(api):
    return Game(api)


@pytest.fixture(scope="module")
def callers(api, game, anonymous):
    other = client.Board.create(api).id
    revoked, expired = key_holder(), key_holder(expires=timezone.now() + timedelta(days=1))
    orphan = token_holder(revoked, game.player, game.private)
    keys.revoke(revoked.row, actor="tests", now=timezone.now())
    type(expired.row).objects.filter(pk=expired.row.pk).update(expires_at=timezone.now())
    keys._grants.changed(expired.row.digest)
    grant = keys.check(api.headers["Authorization"].split()[1])
    old, _ = tokens.issue(grant, game.player, [game.private], seconds=1, now=timezone.now() - timedelta(minutes=1))
    return {
        "nobody": anonymous,
        "an unknown key": client.in_process("rb_unknown"),
        "a revoked key": revoked,
        "an expired key": expired,
        **{f"a key without {scope}": key_holder(scopes=set(SCOPES) - {scope}) for scope in SCOPES},
        "a key of another game": key_holder(other, f"{game.prefix}x*", game.prefix),
        "a token of another game": token_holder(api, game.player, other),
        "an expired token": client.in_process(old),
        "a token of a revoked key": orphan,
        "a token": token_holder(api, game.player, game.private, game.series),
        "a key with these ids": key_holder(game.private, game.public, game.series),
        "a key with the prefix": key_holder(f"{game.prefix}-*"),
        "a key of every season": api,
    }


def expected(scope, kind, *, public):
    is_read = kind in (Kind.BOARDS, Kind.DOWNLOAD)
    open_to_all, is_list = is_read and public, kind in (Kind.LIST, Kind.PUBLIC_LIST)
    takes_tokens = kind in (Kind.BOARDS, Kind.PUBLIC_LIST)
    stranger = LET_IN if open_to_all or is_list else OUT_OF_REACH
    limited = OUT_OF_REACH if kind is Kind.ALL_SEASONS else LET_IN
    return {
        "nobody": LET_IN if open_to_all or kind is Kind.PUBLIC_LIST else (401, "key_required"),
        **dict.fromkeys(("an unknown key", "a revoked key", "an expired key"), (401, "invalid_key")),
        **{f"a key without {other}": LET_IN for other in SCOPES},
        f"a key without {scope}": LET_IN if open_to_all else (403, "scope_required"),
        "a key of another game": stranger,
        "a token of another game": stranger if takes_tokens else TOKEN_REFUSED,
        "an expired token": (401, "token_expired"),
        "a token of a revoked key": (401, "invalid_token"),
        "a token": LET_IN if takes_tokens else TOKEN_REFUSED,
        "a key with these ids": limited,
        "a key with the prefix": limited,
        "a key of every season": LET_IN,
    }


def test_every_route_is_classified(routes):
    assert routes.keys() == ROUTES.keys()


@pytest.mark.parametrize("operation", ROUTES)
def test_a_route_lets_in_exactly_those_whom_its_kind_allows(routes, game, callers, operation):
    scope, kind = ROUTES[operation]
    for season_id in (game.private, game.public):
        request, found = game.request(operation, *routes[operation], season_id), {}
        for name, caller in callers.items():
            reply = caller.request(**request)
            found[name] = code(reply) if reply.status_code in (401, 403) else LET_IN
            assert reply.status_code < 500, name
            if found[name] == LET_IN and scope == "read":
                assert reply.is_success, (name, reply.text)
            if found[name] == LET_IN and (name == "nobody" or "another game" in name):
                assert game.private not in reply.text, name
                assert game.series not in reply.text, name
        assert found == expected(scope, kind, public=season_id == game.public)
