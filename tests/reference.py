"""What a season should show, worked out the slow and obvious way. It shares no code with the product."""

from collections import namedtuple
from datetime import UTC, datetime

Counted = namedtuple("Counted", "event run at metadata")


def when(text):
    return datetime.fromisoformat(text)


def spelled(moment):
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


class Reference:
    """Tell it each acknowledged result and correction, with its version; then ask about any version."""

    def __init__(self, order="desc", policy="best", ties="shared", tiebreakers=(), **_):
        self.names = [column["name"] for column in tiebreakers]
        self.signs = [-1 if way == "desc" else 1 for way in (order, *(c.get("order", "desc") for c in tiebreakers))]
        self.sign = self.signs[0]
        self.policy = policy
        self.timed = ties == "first_to_reach"
        self.log = []

    def result(self, version, *, player_id, event_id, finished_at, region=None, **fields):
        sent = (event_id, self._run(fields), when(finished_at), fields.get("metadata"), region)
        self.log.append((version, "result", player_id, sent))

    def correction(self, version, *, kind, player_id, **fields):
        self.log.append((version, kind, player_id, fields))

    def _run(self, fields):
        return (fields["score"], *(fields["tiebreakers"][name] for name in self.names))

    def _order(self, run):
        return [sign * value for sign, value in zip(self.signs, run, strict=True)]

    def standings(self, version=None):
        """{player: (score, achieved_at, region)} for those on the board."""
        return {player: (run[0], at, region) for player, (run, at, _, region) in self._standings(version).items()}

    def metadata(self, version=None):
        return {player: metadata for player, (_, _, metadata, _) in self._standings(version).items()}

    def _standings(self, version):
        counted, regions, banned, banned_everywhere = {}, {}, set(), set()
        for at, kind, player, what in self.log:
            if version is not None and at > version:
                continue
            own = counted.setdefault(player, {})
            if kind == "result":
                event, *result, region = what
                own.setdefault(event, result)
                regions[player] = regions.get(player) or region
            elif kind == "seen":
                regions[player] = regions.get(player) or what
            elif kind == "revoke":
                own.update(dict.fromkeys(what["event_ids"]))
            elif kind == "set_score":
                counted[player] = {**dict.fromkeys(own), "": (self._run(what), when(what["achieved_at"]), None)}
            elif kind == "erase":
                counted[player] = dict.fromkeys(own)
            elif kind == "set_region":
                regions[player] = what["region"]
            elif kind == "ban":
                banned.add(player)
            elif kind == "unban":
                banned.discard(player)
            elif kind == "ban_everywhere":
                banned_everywhere.add(player)
            elif kind == "unban_everywhere":
                banned_everywhere.discard(player)
        standings = {}
        for player, own in counted.items():
            results = [Counted(event.encode(), *result) for event, result in own.items() if result]
            if results and player not in banned | banned_everywhere:
                standings[player] = (*self._standing(results), regions.get(player))
        return standings

    def _standing(self, results):
        """The score with its tie-breakers, the time, and the metadata."""
        if self.policy == "latest":
            return max(results, key=lambda result: (result.at, result.event))[1:]
        if self.policy == "sum":
            total = tuple(map(sum, zip(*(result.run for result in results), strict=True)))
            scoring = [result.at for result in results if any(result.run)]
            last = max(results, key=lambda result: (bool(result.event), result.at, result.event))
            return total, max(scoring) if scoring else min(result.at for result in results), last.metadata
        best = min((self._order(result.run), result.at) for result in results)
        return max((r for r in results if (self._order(r.run), r.at) == best), key=lambda result: result.event)[1:]

    def board(self, version=None, region=None, among=None):
        """Members, as the API gives them."""
        rows = sorted(
            (self._order(run), at if self.timed else None, player.encode(), at, run)
            for player, (run, at, _, home) in self._standings(version).items()
            if region in (None, home) and (among is None or player in among)
        )
        first = {}
        return [
            {
                "player_id": player.decode(),
                "score": run[0],
                "rank": position if self.timed else first.setdefault(run, position),
                "position": position,
                "achieved_at": spelled(at),
                **({"tiebreakers": dict(zip(self.names, run[1:], strict=True))} if self.names else {}),
            }
            for position, (_, _, player, at, run) in enumerate(rows, 1)
        ]


class SeasonReference:
    """The same for a season with boards. `on` gives one board's Reference."""

    def __init__(self, boards=(), **main):
        self.listed = {"main": main, **{entry["board_id"]: entry for entry in boards}}
        self.log = []

    def rules(self, board_id):
        fitting = [name for name in self.listed if name.endswith("*") and board_id.startswith(name[:-1])]
        return self.listed[board_id if board_id in self.listed else max(fitting, key=len)]

    def result(self, version, *, board_id="main", **fields):
        self.log.append((version, board_id, fields))

    def correction(self, version, *, board_id="main", **fields):
        self.log.append((version, board_id if fields["kind"] in ("revoke", "set_score") else None, fields))

    def board_ids(self, version=None):
        used = {board_id for at, board_id, _ in self.log if board_id and (version is None or at <= version)}
        return ["main", *sorted((used | {name for name in self.listed if not name.endswith("*")}) - {"main"})]

    def on(self, board_id):
        found = Reference(**self.rules(board_id))
        for version, board, fields in self.log:
            if board in (None, board_id):
                (found.correction if "kind" in fields else found.result)(version, **fields)
            elif "kind" not in fields:
                found.log.append((version, "seen", fields["player_id"], fields.get("region")))
        return found


class LeagueReference:
    """A series' league. Tell it when a period's version is published, and when a revision of a final is made."""

    def __init__(self, divisions, cohort_size, promote, relegate, board_id="main"):
        listed = [{"name": item} if isinstance(item, str) else item for item in divisions]
        self.zones = {item["name"]: {"promote": promote, "relegate": relegate, **item} for item in listed}
        self.names, self.size, self.board_id = list(self.zones), cohort_size, board_id
        self.periods = []  # a SeasonReference each
        self.seats = []  # for each period, {player: (version, division, cohort, previous division)}
        self.published = []
        self.finals = {}  # the version of each period's newest revision
        self.orders = {}  # each player's set_division corrections

    def add_period(self, model):
        self.periods.append(model)
        self.seats.append({})
        self.published.append(0)

    def set_division(self, period, player, division):
        self.orders.setdefault(player, []).append({"period": period, "division": division, "used": False})

    def _first_versions(self, period):
        first = {}
        for version, board_id, fields in self.periods[period].log:
            if board_id == self.board_id and "score" in fields:
                first.setdefault(fields["player_id"], version)
        return first

    def publish(self, period, version):
        seats, after = self.seats[period], self.published[period]
        self.published[period] = version
        for first, _, player in sorted((v, p.encode(), p) for p, v in self._first_versions(period).items()):
            if first <= version and player not in seats and (found := self._next(period, player)):
                division, previous = found
                taken = sum(seat[1] == division for seat in seats.values())
                seats[player] = (max(first, after + 1), division, f"{division}-{taken // self.size + 1}", previous)

    def _next(self, period, player):
        """The division and the previous one, or None while the player is pending."""
        last = max((p for p in range(period) if player in self._first_versions(p)), default=None)
        previous = self.seats[last][player][1] if last is not None and player in self.seats[last] else None
        orders = [order for order in self.orders.get(player, []) if order["period"] <= period]
        if orders and not orders[-1]["used"]:
            if last is not None and previous is None and orders[-1]["period"] <= last:
                return None  # Their next seat is the one that they are still owed in that period.
            orders[-1]["used"] = True
            return orders[-1]["division"], previous
        if last is None:
            return self.names[0], None
        if last not in self.finals:
            return None
        move = self.league(last, self.finals[last], player)["move"]
        return self.names[self.names.index(previous) + {"up": 1, "down": -1}.get(move, 0)], previous

    def league(self, period, version, player):
        """The fields of the API's reply."""
        seats = {p: seat for p, seat in self.seats[period].items() if seat[0] <= version}
        if player not in seats:
            pending = self._first_versions(period).get(player, version + 1) <= version
            return {"placement": "pending" if pending else "none", "division": None, "move": None, "members": []}
        _, division, cohort, previous = seats[player]
        model = self.periods[period].on(self.board_id)
        world = model.board(version)
        members = model.board(version, among={p for p, seat in seats.items() if seat[2] == cohort})
        promote, relegate = (self.zones[division][zone] for zone in ("promote", "relegate"))
        for m in members:
            up = m["rank"] <= promote and division != self.names[-1]
            down = m["rank"] > promote and m["rank"] > len(members) - relegate and division != self.names[0]
            m |= {
                "global_rank": member(world, m["player_id"])["rank"],
                "move": "up" if up else "down" if down else "stay",
            }
        own = {"division": division, "cohort_id": cohort, "previous_division": previous, "members": members}
        return {"placement": "seated", "move": member(members, player).get("move", "stay"), **own}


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
