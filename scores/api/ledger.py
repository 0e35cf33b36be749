"""The routes for past ranks and the change feed."""

from typing import Annotated, Any

from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from scores.ledger import change_feed, past_ranks
from seasons.api import cursors
from seasons.api.base import Api, PageQuery
from seasons.api.schema import operation
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import Invalid


class PastQuery(Struct):
    version: Annotated[values.Version | None, Meta(description="The newest sealed one, by default.")] = None
    at: Annotated[
        values.Time | None, Meta(description="Means the last version sealed by then. It may not be in the future.")
    ] = None
    region: str | None = None
    board_id: str = MAIN


class ChangePage(Struct):
    changes: list[change_feed.Change]
    next_cursor: Annotated[str, Meta(description="Never null: keep it, and ask again later.")]
    has_more: bool


class Ledger(Api):
    tag = "audit"

    @operation(
        "get_past_rank", "Any past rank, recomputed from the ledger", {200: past_ranks.PastRank}, query=PastQuery
    )
    def past_rank(self, request: Request, **path: Any) -> Response:
        season, query = self.season, self.query(PastQuery)
        if query.at and query.version is not None:
            raise Invalid("give either at or version.", field="at")
        self.check_named_for(query.version)
        version = past_ranks.version_at(season, query.at, now=timezone.now()) if query.at else query.version
        region = values.optional_identifier(query.region, "region")
        version = season.sealed_epoch if version is None else version
        return Response(past_ranks.rank(season, self.player_id, version, region, query.board_id))

    @operation("list_changes", "Every sealed entry, in order and without gaps", {200: ChangePage}, query=PageQuery)
    def changes(self, request: Request, **path: Any) -> Response:
        query, route = self.query(PageQuery), f"changes:{self.season.slug}"
        mark = cursors.read(route, query.cursor, change_feed.Mark) if query.cursor else (0, 0)
        changes, mark, more = change_feed.after(self.season, mark, limit=query.limit)
        return Response(ChangePage(changes, cursors.write(route, mark), more))
