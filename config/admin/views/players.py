"""The search for players, and a player's page, which explains their rank."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from config.admin import season_health
from config.admin.forms.base import Form, TimeField, season_choice
from config.admin.pages import PAGE_SIZE, page, render_page
from config.templatetags.admin_tags import player_url
from leaderboard.finals import revisions
from leaderboard.index.ranks import Member
from leaderboard.pages.content import top_percent
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot
from scores.ledger import past_ranks
from scores.models import Dispute
from scores.players import history, profiles
from scores.players import search as player_search
from seasons import epochs, tiers
from seasons.api import cursors
from seasons.common import paging, values
from seasons.common.errors import Gone
from seasons.models import Season, State

RECENT_SEASONS = 20
FOUND_PLAYERS = 25


class SearchForm(Form):
    q = forms.CharField(
        label="Player", max_length=200, widget=forms.TextInput({"placeholder": "An id or a name", "autofocus": True})
    )
    season = season_choice(f"The newest {RECENT_SEASONS} seasons")


class MomentForm(Form):
    at = TimeField(label="Time (UTC)")


@dataclass
class Place:
    member: Member
    reading: season_health.IndexReading
    tier: str | None
    top_percent: str | None
    missed: tiers.Bound | None  # For a ranked player without a tier, this is the last tier on the list.


def _place(snapshot: Snapshot, player_id: str) -> Place:
    (member,) = snapshot.world.members([player_id])
    tier, bounds = queries.tier(snapshot, member), tiers.bounds(snapshot.tiers, snapshot.world.total())
    missed = bounds[-1] if bounds and member.rank and not tier else None
    share = top_percent(member.rank, snapshot.world.total()) if member.rank else None
    return Place(member, season_health.IndexReading.from_snapshot(snapshot), tier, share, missed)


def query_player_id(request: HttpRequest) -> str:
    return values.player_id(request.GET.get("id", ""), "id")


def return_url(request: HttpRequest, season: Season) -> str:
    """The player's page if the query names a player, and otherwise the season's page."""
    player_id = request.GET.get("id")
    return player_url(season, player_id) if player_id else reverse("rankbook:season", args=[season.slug])


@page()
def search(request: HttpRequest) -> HttpResponse:
    form, found = SearchForm(request.GET if request.GET.get("q") else None), None
    if form.is_valid():
        text, chosen = form.cleaned_data["q"], form.cleaned_data["season"]
        if chosen and chosen.archived_at:  # Its standings are gone, but its finals still answer for an exact id.
            return redirect(player_url(chosen, text))
        recent = Season.objects.exclude(state=State.SCHEDULED).order_by("-id")[:RECENT_SEASONS]
        after = values.optional_identifier(request.GET.get("after") or None, "after") or ""
        with form.showing_errors():
            found = player_search.in_seasons(
                [chosen] if chosen else list(recent), text, after=after, limit=FOUND_PLAYERS
            )
            if [hit.player_id for hit in found.rows] == [text]:
                return redirect(player_url(found.rows[0].season, text))
    cards = profiles.cards({hit.player_id for hit in found.rows}) if found else {}
    return render_page(request, "players", "Players", form=form, page=found, cards=cards)


@page()
def player(request: HttpRequest, season: Season) -> HttpResponse:
    player_id, index = query_player_id(request), season_health.PageReader()
    card = profiles.cards([player_id])[player_id]
    place = index.ask(season, lambda snapshot: _place(snapshot, player_id))
    standing = history.standing(season, player_id)
    history_page = None
    with suppress(Gone):  # An archived season still has its finals to show.
        route, cursor = f"rankbook:{season.slug}:{player_id}", request.GET.get("after")
        after = cursors.read(route, cursor, history.Mark) if cursor else None
        items, mark = history.page(season, player_id, limit=PAGE_SIZE, after=after, newest_first=True)
        history_page = paging.Page(items, mark and cursors.write(route, mark))
    return render_page(
        request,
        "player",
        (card and card.display_name) or player_id,
        season=season,
        player_id=player_id,
        place=place,
        pending=place and standing and standing.epoch > place.reading.version,
        warning=index.warning,
        standing=standing,
        page=history_page,
        placings=revisions.placings(season, player_id),
        disputes=Dispute.objects.filter(season=season, player_id=player_id).order_by("-id")[:PAGE_SIZE],
        form=MomentForm(initial={"at": (season.cutoff_at or timezone.now()).replace(minute=0, second=0)}),
    )


@page()
def past_rank(request: HttpRequest, season: Season) -> HttpResponse:
    """This part of the player's page is fetched only on request, because it reads the whole ledger."""
    form = MomentForm(request.GET)
    answer: dict[str, Any] = {}
    if form.is_valid():
        with form.showing_errors():
            then = past_ranks.rank(season, query_player_id(request), epochs.version_at(season, form.cleaned_data["at"]))
            answer = {"then": then}
            if then.rank and then.score is not None:
                final = revisions.newest(season)
                place = {"rank": then.rank, "total": then.total_players, "score": then.score}
                answer["tier"] = tiers.tier_of(final.tiers if final else season.tiers, order=season.order, **place)
    return render(request, "admin/rankbook/parts/past_rank.html", {"form": form, **answer})
