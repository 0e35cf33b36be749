"""What every viewset shares: its scope, its reach, its season, and the checking of what it is sent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from typing import IO, Annotated, Any, TypeVar

import msgspec
from django.http import HttpResponse
from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from seasons import catalog
from seasons.api import bodies, cursors
from seasons.api.batching import ITEMS, PARTS, Asked, Item
from seasons.common import values
from seasons.common.errors import Invalid, NotFound, Problem
from seasons.models import Season
from seasons.reach import EVERYTHING, OutOfReach, Reach, spans_all_seasons, token_refused

# Parts of routes. Each matches more than is valid, so that a bad value gets a reply that names it.
SEASON = r"seasons/(?P<season_id>[^/:]+)"
PLAYER = r"players/(?P<player_id>[^/]+)"
REVISION = r"finals/(?P<revision>[0-9]{1,9})"

# In the WSGI environment: a function of that environment and a number of ids, which raises if the caller must wait.
COUNT_IDS = "rankbook.count_ids"
# A view that takes results leaves these there for the metrics: the number of each outcome, and of each error code.
OUTCOMES = "rankbook.outcomes"
REJECTIONS = "rankbook.rejections"

JSON = "application/json"
_TEXT = ("region", "cursor", "series_id", "board_id", "prefix")

T = TypeVar("T")


class PageQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=values.MAX_BATCH)] = 100
    cursor: Annotated[str | None, Meta(description="The `next_cursor` of the page before.")] = None


def json_response(content: object) -> HttpResponse:
    """There is one format to negotiate, and DRF's deferred rendering costs a tenth of a rank."""
    return HttpResponse(msgspec.json.encode(content), content_type=JSON)


def _part(reply: object) -> bytes | Problem:
    return reply.detached() if isinstance(reply, Problem) else msgspec.json.encode(reply)


class Api(ViewSet):
    """Under /internal/v1, a GET needs `audit` and anything else `operate`, unless `scope` says otherwise.

    A limited key or a token has to reach the season or series in the path. If the path names none, they are refused,
    unless the action is in `applies_reach_itself`. Such an action has to keep to `self.reach`.
    """

    tag = ""
    scope = ""
    body_limits: Mapping[str, bodies.BodyLimit] = {}  # by action, for those that take more than a small body
    batched: Mapping[str, Item] = {}  # the actions of which one call can answer many requests
    applies_reach_itself: Collection[str] = ()
    grant: Any = None  # what the caller's key or token allows, once that is known
    open_to_all = False  # set once the request is known to be for something public

    def required_scope(self, method: str | None) -> str:
        return self.scope or ("audit" if method in ("GET", "HEAD") else "operate")

    def is_public(self) -> bool:
        return False

    def takes_tokens(self) -> bool:
        return False

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Only the key is checked: there is one format and one version, and rates are limited in front of Django."""
        self.format_kwarg = None
        self.perform_authentication(request)
        self.grant = request.auth
        if self.reach.is_limited:
            self._check_reach()
        self.check_permissions(request)

    def _check_reach(self) -> None:
        if self.has_token and not self.takes_tokens():
            raise token_refused()
        field = "season_id" if "season_id" in self.kwargs else "series_id"
        if (name := self.kwargs.get(field)) is None:
            if self.action not in self.applies_reach_itself:
                raise spans_all_seasons()
        elif not self.reach.covers(name):
            with suppress(NotFound):  # A season that does not exist gets the same reply as a private one.
                if self.is_public():
                    return
            raise OutOfReach(f"this {'token' if self.has_token else 'key'} does not reach {name[:80]!r}.", field=field)

    @property
    def reach(self) -> Reach:
        """A caller with no credential has no limit here: they are let in only where `is_public` says so."""
        reach: Reach = self.grant.reach if self.grant else EVERYTHING
        return reach

    @property
    def has_token(self) -> bool:
        return self.grant is not None and self.grant.is_token

    @property
    def is_keyless(self) -> bool:
        """The caller may be any player: they sent no credential, or a player's token."""
        return self.grant is None or self.grant.is_token

    @property
    def actor(self) -> str:
        return f"key:{self.request.auth}"

    @cached_property
    def season(self) -> Season:
        """As PostgreSQL has it. A series' id means its current season."""
        return catalog.reload(catalog.current(self.kwargs["season_id"], timezone.now(), shared=True))

    def pinned(self, season_id: str) -> Season:
        """The season that a cursor names: the one in the path or, as a series may have turned, any of its periods."""
        season = catalog.current(season_id, timezone.now())
        if self.kwargs["season_id"] not in (season.slug, season.series and season.series.slug):
            raise Invalid("belongs to another season.", field="cursor")
        return season

    def resume(self, route: str, cursor: str | None, shape: Any) -> tuple[Season, Any]:
        """The season and the place in a cursor that was written as (season id, place); the start, without one."""
        if not cursor:
            return self.season, None
        season_id, place = cursors.read(route, cursor, tuple[str, shape])
        return catalog.reload(self.pinned(season_id)), place

    def check_named_for(self, version: int | None, field: str = "version") -> None:
        if version is not None and self.season.slug != self.kwargs["season_id"]:
            raise Invalid("belongs to one season. Use the season_id that the reply gave, not the series'.", field=field)

    @property
    def player_id(self) -> str:
        return values.player_id(self.kwargs["player_id"])

    def payload(self) -> Any:
        """The decoded body. It can be read once.

        `request.data` would keep it. A request and its view refer to each other, so it would then stay in memory until
        the next full garbage collection.
        """
        request: Any = self.request
        return {} if request.stream is None else self._decode(request.stream, int(request.META["CONTENT_LENGTH"]))

    def _decode(self, stream: IO[bytes], length: int) -> Any:
        limit = self.body_limits.get(self.action, bodies.SMALL)
        if limit.max_bytes and length > limit.max_bytes:
            raise Problem("too_large", f"at most {limit.max_bytes:,} bytes on this route.", field="body", status=413)
        return self._parser.parse(stream, self.request.content_type, {"by_item": limit.by_item})

    @cached_property
    def _parser(self) -> Any:
        request: Any = self.request
        if not (parser := request.negotiator.select_parser(request, request.parsers)):
            raise UnsupportedMediaType(request.content_type)
        return parser

    def answer_each(self, answer: Callable[[list[Any]], Sequence[object]]) -> HttpResponse:
        """For an action in `batched`. `answer` gives a reply or a Problem for each `Asked` or decoded body.

        A request that came alone is a batch of one. A bad item gets its own error, whatever happens to the others.
        """
        by_player = self.batched[self.action] is Item.PLAYER
        if ITEMS not in self.request.META:
            (reply,) = answer([Asked(self.player_id) if by_player else self.payload()])
            if isinstance(reply, Problem):
                raise reply
            return json_response(reply)
        items: list[Any] = []
        for item in self.request.META[ITEMS]:
            try:
                if by_player:
                    values.player_id(item.player_id)
                items.append(item if by_player else self._decode(BytesIO(item), len(item)))
            except Problem as problem:
                items.append(problem.detached())
        good = [item for item in items if not isinstance(item, Problem)]
        try:
            replies = iter(answer(good) if good else ())
        except Problem as problem:
            replies = iter([problem.detached()] * len(good))
        self.request.META[PARTS] = [_part(item if isinstance(item, Problem) else next(replies)) for item in items]
        return HttpResponse(content_type=JSON)

    def body(self, shape: type[T]) -> T:
        return values.convert(self.payload(), shape)

    def query(self, shape: type[T]) -> T:
        if not self.request.META.get("QUERY_STRING"):
            return shape()
        given = self.request.query_params
        for name, repeated in given.lists():
            if len(set(repeated)) > 1:
                raise Invalid("is given more than once.", field=name)
        # Text stays text: without this, region=null would mean the world.
        numbers = {name: value for name, value in given.items() if value and name not in _TEXT}
        query = values.convert(numbers, shape, from_text=True)
        for name in _TEXT:
            if hasattr(query, name) and given.get(name):
                setattr(query, name, given[name])
        return query


class PublicApi(Api):
    """Under /v1."""

    scope = "read"
    may_be_cached = True
    refuses_tokens: Collection[str] = ()  # actions

    @cached_property
    def season(self) -> Season:
        return catalog.current(self.kwargs["season_id"], timezone.now())

    def is_public(self) -> bool:
        return self.season.public

    def takes_tokens(self) -> bool:
        return self.action not in self.refuses_tokens

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # A browser's preflight carries no credential, and its reply says nothing of any season.
        if request.method == "OPTIONS":
            self.format_kwarg, self.open_to_all = None, True
        else:
            super().initial(request, *args, **kwargs)

    def check_own_player(self, field: str) -> None:
        """Refuse a token unless the path names its player. All the requests of a batch agree in that."""
        if self.has_token and not self.grant.asks_about_itself:
            raise OutOfReach("a token may ask this only about its own player.", field=field)

    @property
    def sees_every_profile(self) -> bool:
        """A public season shows the profiles of its own ranked players. Any other needs a key that reads everything."""
        return self.grant is not None and self.scope in self.grant.scopes and not self.reach.is_limited

    @property
    def has_key_for_season(self) -> bool:
        """Whether the caller has a key that could read the season even if it were private."""
        return not self.is_keyless and self.scope in self.grant.scopes and self.reach.covers(self.season.slug)

    def count_ids(self, number: int) -> None:
        """Charge a request without a key for the players that it asks about."""
        if self.is_keyless and (count := self.request.META.get(COUNT_IDS)):
            count(self.request.META, number)

    def finalize_response(self, request: Any, response: Any, *args: Any, **kwargs: Any) -> Any:
        if self.open_to_all or self.has_token or response.status_code == 401:
            response["Access-Control-Allow-Origin"] = "*"
            response["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        if request.method == "GET" and not response.streaming:
            # A proxy may keep a public reply for a second. A client always asks again, with its ETag.
            # A key may be shown profiles that the public may not, and not every proxy heeds Vary.
            public = self.open_to_all and self.grant is None
            control = "public, max-age=0, s-maxage=1" if public else "private, no-cache"
            response.setdefault("Cache-Control", control if self.may_be_cached else "no-store")
            response["Vary"] = "Authorization"
        return super().finalize_response(request, response, *args, **kwargs)

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        """A browser's preflight."""
        allowed = {"Methods": ", ".join(self.allowed_methods), "Headers": "Authorization, Content-Type, If-None-Match"}
        headers = {f"Access-Control-Allow-{name}": value for name, value in allowed.items()}
        return Response(status=204, headers={**headers, "Access-Control-Max-Age": "600"})
