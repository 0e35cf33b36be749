"""A final's revisions: one with its proof and payouts, and two side by side."""

from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from config.admin.forms.base import Form
from config.admin.pages import PAGE_SIZE, Page, actor, number, page, show
from leaderboard.finals import chunks, revisions
from leaderboard.models import Final
from scores.models import Correction
from scores.players import profiles
from seasons.common import values
from seasons.models import Season

CORRECTIONS_SHOWN = 10


class PayoutForm(Form):
    reference = forms.CharField(max_length=revisions.MAX_REFERENCE, help_text="The reward run's own id.")


class ChangedPlayer(NamedTuple):
    move: revisions.Move
    verdict: str  # gains, loses, rises, drops, or empty if the tier is the same


def _judge(move: revisions.Move, final: Final) -> ChangedPlayer:
    names = [tier["name"] for tier in final.tiers]
    old, new = (placing.tier if placing else None for placing in (move.old, move.new))
    if old == new:
        return ChangedPlayer(move, "")
    if old and new:
        return ChangedPlayer(move, "rises" if names.index(new) < names.index(old) else "drops")
    return ChangedPlayer(move, "gains" if new else "loses")


@page()
def revision(request: HttpRequest, season: Season, revision: int) -> HttpResponse:
    final, form = revisions.get(season, revision), PayoutForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            revisions.record_payout(final, **form.cleaned_data, actor=actor(request), now=timezone.now())
            messages.success(request, f"The payout is recorded against revision {revision}.")
            return redirect("rankbook:revision", season.slug, revision)
    after = number(request, "after")
    placings = chunks.page(final, after, PAGE_SIZE)
    return show(
        request,
        "revision",
        f"Revision {revision}",
        season=season,
        final=final,
        newest=revisions.get(season, None),
        form=form,
        page=Page(placings, after + PAGE_SIZE if after + PAGE_SIZE < final.total_players else None),
        cards=profiles.cards([placing.player_id for placing in placings]),
    )


@page()
def download(request: HttpRequest, season: Season, revision: int) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{season.slug}-r{revision}.csv"'}
    content = chunks.file(revisions.get(season, revision))
    return StreamingHttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)


@page()
def compare(request: HttpRequest, season: Season) -> HttpResponse:
    """Unless told otherwise: the newest revision against the one that was paid, or else the one before."""
    last = number(request, "new") or revisions.get(season, None).revision
    paid = season.finals.filter(payouts__isnull=False, revision__lt=last).order_by("-revision").first()
    first = number(request, "old") or (paid.revision if paid else max(1, last - 1))
    older, newer = (revisions.get(season, revision) for revision in sorted((first, last)))
    tiers_only = request.GET.get("show", "tiers" if newer.tiers else "all") == "tiers"
    after = values.text(request.GET.get("after", ""), "after", values.MAX_ID_BYTES)
    moves = revisions.moves(older, newer, after=after, limit=PAGE_SIZE + 1, tiers_only=tiers_only)
    between = Correction.objects.filter(season=season, epoch__gt=older.version, epoch__lte=newer.version)
    causes = list(between.order_by("epoch", "id")[: CORRECTIONS_SHOWN + 1])
    return show(
        request,
        "compare",
        "Compare revisions",
        season=season,
        pair=[older, newer],
        finals=list(season.finals.order_by("revision")),
        tiers_only=tiers_only,
        page=Page(
            [_judge(move, newer) for move in moves[:PAGE_SIZE]], moves[-2].player_id if len(moves) > PAGE_SIZE else None
        ),
        corrections=causes[:CORRECTIONS_SHOWN],
        more_corrections=len(causes) > CORRECTIONS_SHOWN,
        cards=profiles.cards({item.player_id for item in moves} | {item.player_id for item in causes}),
    )
