"""Traffic for a season with boards and tie-breakers, whose matches are atomic batches."""

import random

from tests.faults.traffic import RULES, Traffic
from tests.reference import SeasonReference
from tests.support.client import player_path

# Every result on `main` has a twin on one track. Both add up, so half a match shows as totals that differ.
BOARDS = [{"board_id": "track-*", "policy": "sum", "order": "asc", "tiebreakers": [{"name": "lap"}]}]
TRACKS = ["track-1", "track-2", "track-3"]
LARGEST_MATCH = 500


class MatchTraffic(Traffic):
    """`model` is still the reference for `main`. A batch that is too large for a match is a plain one on `main`."""

    routes = (*Traffic.routes, "ranks")

    def __init__(self, service):
        super().__init__(service, board=service.make_season(**RULES, boards=BOARDS))
        self.season_model = SeasonReference(**RULES, boards=BOARDS)
        self._picking_boards = random.Random(3)

    def _body(self, results):
        if len(results) > LARGEST_MATCH:
            return super()._body(results)
        pick = self._random
        twins = [{**r, "board_id": pick.choice(TRACKS), "tiebreakers": {"lap": pick.randint(-1, 1)}} for r in results]
        return {"results": results + twins, "atomic": True}

    def _record(self, body, versions):
        assert len(set(versions)) == 1, "a match was split between versions"
        for result in body["results"]:
            self.season_model.result(versions[0], **result)
            if "board_id" not in result:
                self.model.result(versions[0], **result)

    def _ask(self, route, players, query):
        if route == "ranks":
            return self.board.get(f"{player_path(players[0])}/ranks", **query)
        return super()._ask(route, players, {**query, "board_id": self._picking_boards.choice(["main", *TRACKS])})

    def check(self):
        super().check()
        for track in TRACKS:
            assert self.board.top(board_id=track) == self.season_model.on(track).board()

    def _expected(self, version, region):
        tracks = {track: self.season_model.on(track).board(version, region) for track in TRACKS}
        return super()._expected(version, region) | tracks

    def _check_answer(self, route, players, answer, boards):
        if route != "ranks":
            super()._check_answer(route, players, answer, boards)
            return
        found = {rank["board_id"]: rank for rank in answer["ranks"]}
        on_main = found["main"]["score"] if found else 0
        assert on_main == sum(found[track]["score"] for track in TRACKS if track in found), "half a match is visible"
        expected = {board_id: members[players[0]] for board_id, members in boards.items() if players[0] in members}
        assert found.keys() == expected.keys()
        for board_id, member in expected.items():
            assert {field: found[board_id][field] for field in member} == member

    def _unranked(self, player, board_id):
        return super()._unranked(player, board_id) | ({} if board_id == "main" else {"tiebreakers": None})
