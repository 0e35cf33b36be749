"""What a season should show, worked out the slow and obvious way. It shares no code with the product."""

from datetime import UTC, datetime


def when(text):
    return datetime.fromisoformat(text)


def spelled(moment):
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


class Reference:
    """Tell it each acknowledged result and correction, with its version; then ask about any version."""

    def __init__(self, order="desc", policy="best", ties="shared", **_):
        self.sign = -1 if order == "desc" else 1
        self.policy = policy
        self.timed = ties == "first_to_reach"
        self.log = []

    def result(self, version, *, player_id, event_id, score, finished_at, region=None, **_):
        self.log.append((version, "result", player_id, (event_id, score, when(finished_at), region)))

    def correction(self, version, *, kind, player_id, **fields):
        self.log.append((version, kind, player_id, fields))

    def standings(self, version=None):
        """{player: (score, achieved_at, region)} for those on the board."""
        counted, regions, banned = {}, {}, set()
        for at, kind, player, what in self.log:
            if version is not None and at > version:
                continue
            own = counted.setdefault(player, {})
            if kind == "result":
                event, score, finished_at, region = what
                own.setdefault(event, (score, finished_at))
                regions[player] = regions.get(player) or region
            elif kind == "revoke":
                own.update(dict.fromkeys(what["event_ids"]))
            elif kind == "set_score":
                counted[player] = {**dict.fromkeys(own), "": (what["score"], when(what["achieved_at"]))}
            elif kind == "set_region":
                regions[player] = what["region"]
            elif kind == "ban":
                banned.add(player)
            elif kind == "unban":
                banned.discard(player)
        standings = {}
        for player, own in counted.items():
            results = [(event, *result) for event, result in own.items() if result]
            if results and player not in banned:
                standings[player] = (*self._standing(results), regions.get(player))
        return standings

    def _standing(self, results):
        if self.policy == "latest":
            _, score, at = max(results, key=lambda result: (result[2], result[0].encode()))
            return score, at
        if self.policy == "sum":
            scoring = [at for _, score, at in results if score]
            return sum(score for _, score, _ in results), max(scoring) if scoring else min(at for *_, at in results)
        best = min((score for _, score, _ in results), key=lambda score: self.sign * score)
        return best, min(at for _, score, at in results if score == best)

    def board(self, version=None, region=None, among=None):
        """Members, as the API gives them."""
        rows = sorted(
            (self.sign * score, at if self.timed else None, player.encode(), at)
            for player, (score, at, home) in self.standings(version).items()
            if region in (None, home) and (among is None or player in among)
        )
        first = {}
        return [
            {
                "player_id": player.decode(),
                "score": self.sign * key,
                "rank": position if self.timed else first.setdefault(key, position),
                "position": position,
                "achieved_at": spelled(at),
            }
            for position, (key, _, player, at) in enumerate(rows, 1)
        ]


def unranked(player_id):
    return {"player_id": player_id, "score": None, "rank": None, "position": None, "achieved_at": None}


def member(board, player_id):
    return next((found for found in board if found["player_id"] == player_id), unranked(player_id))


def split_at(board, position):
    """The members before a position, and those from it on."""
    return [m for m in board if m["position"] < position], [m for m in board if m["position"] >= position]


def around(board, player_id, radius):
    position = member(board, player_id)["position"]
    return board[max(0, position - 1 - radius) : position + radius] if position else []
