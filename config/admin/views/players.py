"""The search for players, and a player's page, which explains their rank."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from config.admin import board_lists, league_seats, season_health
from config.admin.forms.base import Form, TimeField, season_choice
from config.admin.pages import PAGE_SIZE, page, render_page
from config.templatetags.admin_tags import board_url, player_url
from leaderboard.finals import revisions
from leaderboard.index.ranks import Member
from leaderboard.pages.content import top_percent
from leaderboard.reads import nearest_tier, queries, quick_past_ranks
from leaderboard.reads.snapshots import Snapshot
from scores.corrections import approvals, redaction
from scores.ledger import global_bans, past_ranks
from scores.models import Dispute, StandingRow
from scores.players import history, profiles
from scores.players import search as player_search
from seasons import tiers
from seasons.api import cursors
from seasons.boards import MAIN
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
    missed: tiers.Bound | None  # For a ranked player without a tier, this is the nearest one.
    missed_rule: dict[str, Any] | None = None


def _place(snapshot: Snapshot, player_id: str) -> Place:
    (member,) = snapshot.world.members([player_id])
    tier = queries.tier(snapshot, member)
    share = top_percent(member.rank, snapshot.world.total()) if member.rank else None
    place = Place(member, season_health.IndexReading.from_snapshot(snapshot), tier, share, None)
    if member.rank and member.score is not None and not tier and (nearest := nearest_tier.find(snapshot, member.score)):
        place.missed_rule, place.missed = nearest
    return place


def _paid_otherwise(placings: list[revisions.InRevision]) -> list[revisions.InRevision]:
    """The paid revisions that gave the player another tier than the newest does."""
    given = [placing.tier if placing else None for _, placing in placings]
    return [
        each for each, tier in zip(placings, given, strict=True) if tier != given[-1] and each.final.payouts.exists()
    ]


def query_player_id(request: HttpRequest) -> str:
    return values.player_id(request.GET.get("id", ""), "id")


def return_url(request: HttpRequest, season: Season) -> str:
    """The player's page if the query names a player, and otherwise the season's page."""
    player_id = request.GET.get("id")
    board_id = request.GET.get("board_id")
    return player_url(season, player_id, board_id) if player_id else board_url(season, board_id)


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


def _boards(
    request: HttpRequest, season: Season, player_id: str, index: season_health.PageReader
) -> tuple[paging.Page[StandingRow, str], str]:
    """A page of the player's boards, and the board to show if the query names none."""
    if season.boards is None:
        return paging.Page([]), MAIN
    if not season.archived_at:
        first = player_search.first_standings([season], [player_id])
        return board_lists.of_player(request, season, player_id), first[0].board_id if first else MAIN
    text, after = (board_lists.query_text(request, name) for name in ("boards_q", "boards_after"))
    boards = index.ask(season, lambda at: board_lists.in_final(at, player_id, text, after)) or paging.Page([])
    return boards, boards.rows[0].board_id if boards.rows else MAIN


@page()
def player(request: HttpRequest, season: Season) -> HttpResponse:
    player_id, index = query_player_id(request), season_health.PageReader()
    card = profiles.cards([player_id])[player_id]
    boards, usual = _boards(request, season, player_id, index)
    board_id = board_lists.query_board(request, season, usual).board_id
    place, places = index.ask(
        season, lambda at: (_place(at.on(board_id), player_id), board_lists.places(at, player_id, boards.rows))
    ) or (None, {})
    standing = history.standing(season, player_id, board_id)
    anywhere = standing or history.any_standing(season, player_id)  # It has the region and the ban.
    series_ban = history.series_ban(season, player_id, anywhere)
    global_ban = global_bans.current([player_id]).get(player_id) if season.high_water is None else None
    placings = revisions.placings(season, player_id, board_id)
    in_final = any(placing for _, placing in placings)
    erasure = redaction.erased_since_cutoff(season).filter(player_id=player_id).last() if in_final else None
    story = league_seats.story(season, player_id, index)
    only = board_id if request.GET.get("history") == "board" else None
    now, history_page = timezone.now(), None
    with suppress(Gone):  # An archived season still has its finals to show.
        route, cursor = f"rankbook:{season.slug}:{player_id}", request.GET.get("after")
        after = cursors.read(route, cursor, history.Mark) if cursor else None
        items, mark = history.page(season, player_id, limit=PAGE_SIZE, after=after, newest_first=True, board_id=only)
        history_page = paging.Page(items, mark and cursors.write(route, mark))
    return render_page(
        request,
        "player",
        (card and card.display_name) or player_id,
        season=season,
        player_id=player_id,
        board_id=board_id,
        boards=boards,
        place=place,
        places=places,
        story=story,
        cards=profiles.cards([member.player_id for member in story.members]) if story and story.members else {},
        one_board=only,
        region=anywhere and anywhere.region,
        pending=place and standing and standing.epoch > place.reading.version,
        warning=index.warning,
        standing=standing,
        page=history_page,
        global_ban=global_ban,
        erasure=erasure,
        banned=bool(global_ban or series_ban or (anywhere and anywhere.banned)),
        series_ban=series_ban,
        other_region=card.region if card and anywhere and card.region != anywhere.region else None,
        waiting=approvals.waiting(season, [player_id]),
        placings=placings,
        paid_otherwise=_paid_otherwise(placings),
        disputes=Dispute.objects.filter(season=season, player_id=player_id).order_by("-id")[:PAGE_SIZE],
        form=MomentForm(initial={"at": min(season.cutoff_at or now, now).replace(minute=0, second=0)}),
    )


@page()
def past_rank(request: HttpRequest, season: Season) -> HttpResponse:
    """This part of the player's page is fetched only on request, because it may read much of the ledger."""
    form = MomentForm(request.GET)
    answer: dict[str, Any] = {}
    if form.is_valid():
        with form.showing_errors():
            version = past_ranks.version_at(season, form.cleaned_data["at"], now=timezone.now())
            rules = board_lists.query_board(request, season)
            then = quick_past_ranks.rank(season, query_player_id(request), version, rules.board_id)
            answer = {"then": then, "season": season}
            if then.rank and then.score is not None:
                final = revisions.newest(season)
                place = {"rank": then.rank, "total": then.total_players, "score": then.score}
                given = revisions.tiers_of(final, rules.board_id) if final else rules.tiers
                answer["tier"] = tiers.tier_of(given, order=rules.order, **place)
    return render(request, "admin/rankbook/parts/past_rank.html", {"form": form, **answer})
