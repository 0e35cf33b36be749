"""The routes for seasons and series."""

from typing import Annotated, Any

from django.db.models import Q
from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from seasons import catalog, definitions, lifecycle, rule_warnings, series
from seasons.api import bodies, cursors, shapes
from seasons.api.base import Api, PageQuery, PublicApi
from seasons.api.schema import operation
from seasons.api.shapes import SeasonInfo, SeriesInfo, season_info, series_info
from seasons.common import paging, values
from seasons.common.errors import NotFound
from seasons.models import Season, Series


class SeasonQuery(PageQuery):
    limit: Annotated[int, Meta(ge=1, le=values.MAX_BATCH)] = values.MAX_BATCH
    series_id: str | None = None


class SeriesList(Struct):
    series: list[SeriesInfo]
    next_cursor: str | None


class SeasonReads(PublicApi):
    tag = "seasons"
    applies_reach_itself = ("list",)

    def is_public(self) -> bool:
        return self.season.public if self.kwargs else self.request.auth is None

    @operation("list_seasons", "Seasons, oldest first", {200: shapes.SeasonList}, query=SeasonQuery)
    def list(self, request: Request) -> Response:
        """The public ones, and those that the key or token reaches."""
        query = self.query(SeasonQuery)
        found = Season.objects.select_related("series").order_by("id")
        if self.open_to_all:
            found = found.filter(public=True)
        elif self.reach.is_limited:
            found = found.filter(Q(public=True) | self.reach.season_filter())
        if query.series_id:
            definitions.check_slug(query.series_id, "series_id")
            found = found.filter(series__slug=query.series_id)
        if query.cursor:
            found = found.filter(id__gt=cursors.read("seasons", query.cursor, int))
        rows, last = paging.page(lambda count: found[:count], query.limit, lambda season: season.pk)
        cursor = cursors.write("seasons", last) if last else None
        return Response(shapes.SeasonList([season_info(season) for season in rows], cursor))

    @operation("get_season", "A season, or a series' current one", {200: SeasonInfo})
    def retrieve(self, request: Request, season_id: str) -> Response:
        return Response(season_info(catalog.current(self.season.slug, timezone.now(), shared=True)))


class Seasons(Api):
    tag = "seasons"
    body_limits = {"create": bodies.RULES, "partial_update": bodies.RULES}
    applies_reach_itself = ("create",)

    def _check_forwarding(self, fields: dict[str, Any], season: Season | None = None) -> None:
        """A limited key may not point a season's late results at one that it does not reach."""
        old = season.next_slug if season else ""
        following = fields.get("next_slug", old)
        if not following or (season and season.series and self.reach.matches(season.series.slug)):
            return
        starts_forwarding = season and fields.get("late_policy") == "next_season" != season.late_policy
        if following != old or starts_forwarding:
            self.reach.require(following, "next_season_id")

    @operation(
        "create_season",
        "Create a season",
        {201: SeasonInfo},
        body=shapes.NewSeason,
        sent={"season_id": "s1", "policy": "best", "tiers": [{"name": "gold", "max_rank": 100}], "public": True},
    )
    def create(self, request: Request) -> Response:
        fields = self.body(shapes.NewSeason).model_fields()
        self.reach.require(fields["slug"], "season_id")
        self._check_forwarding(fields)
        made = definitions.create(actor=self.actor, now=timezone.now(), **fields)
        return Response(season_info(made, rule_warnings.of(made)), status=201)

    @operation("edit_season", "Edit a season", {200: SeasonInfo}, body=shapes.SeasonEdit, sent={"grace_seconds": 300})
    def partial_update(self, request: Request, **path: Any) -> Response:
        season, fields = self.season, self.body(shapes.SeasonEdit).model_fields()
        self._check_forwarding(fields, season)
        saved = definitions.edit(season, actor=self.actor, now=timezone.now(), **fields)
        return Response(season_info(saved, rule_warnings.of_edit(saved, fields)))

    @operation("close_season", "Close a season now", {202: SeasonInfo})
    def close(self, request: Request, **path: Any) -> Response:
        """May be repeated. A series' id means its current period or, within a minute of its start, the one before."""
        season, now = self.season, timezone.now()
        if season.slug != path["season_id"]:
            season = series.just_ended(season, now) or season
        return Response(season_info(lifecycle.close(season, actor=self.actor, now=now)), status=202)

    @operation("finalize_season", "Release a closing season that waits for an operator", {202: SeasonInfo})
    def finalize(self, request: Request, **path: Any) -> Response:
        return Response(season_info(lifecycle.request_final(self.season, actor=self.actor)), status=202)


class SeriesViews(Api):
    tag = "seasons"
    body_limits = Seasons.body_limits
    applies_reach_itself = ("create", "list")

    def _series(self) -> Series:
        name = self.kwargs["series_id"]
        if not (found := values.SLUG.fullmatch(name) and Series.objects.filter(slug=name).first()):
            raise NotFound("series_not_found", f"there is no series {name[:80]!r}.", field="series_id")
        return found

    @operation(
        "create_series",
        "Create recurring seasons",
        {201: SeriesInfo},
        body=shapes.NewSeries,
        sent={"series_id": "weekly", "cron": "0 0 * * 1", "timezone": "Europe/Berlin", "policy": "sum"},
    )
    def create(self, request: Request) -> Response:
        fields = self.body(shapes.NewSeries).model_fields()
        self.reach.require(fields["slug"], "series_id")
        made = series.create(actor=self.actor, now=timezone.now(), **fields)
        return Response(series_info(made, rule_warnings.of(made)), status=201)

    @operation("list_series", "Series, oldest first", {200: SeriesList}, query=PageQuery)
    def list(self, request: Request) -> Response:
        """Those that the key reaches."""
        query = self.query(PageQuery)
        after = cursors.read("series", query.cursor, int) if query.cursor else 0
        found = Series.objects.filter(self.reach.series_filter(), id__gt=after).order_by("id")
        rows, last = paging.page(lambda count: found[:count], query.limit, lambda row: row.pk)
        return Response(SeriesList([series_info(row) for row in rows], cursors.write("series", last) if last else None))

    @operation("get_series", "A series", {200: SeriesInfo})
    def retrieve(self, request: Request, **path: Any) -> Response:
        return Response(series_info(self._series()))

    @operation("edit_series", "Edit a series", {200: SeriesInfo}, body=shapes.SeriesEdit, sent={"active": False})
    def partial_update(self, request: Request, **path: Any) -> Response:
        """Changes reach the seasons that have not started and, with `apply_to_running`, the running one."""
        found, fields = self._series(), self.body(shapes.SeriesEdit).model_fields()
        saved = series.edit(found, actor=self.actor, now=timezone.now(), **fields)
        return Response(series_info(saved, rule_warnings.of(saved)))
