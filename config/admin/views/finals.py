"""The pages of a final: one revision with its checks and payouts, its CSV file, and a comparison of two revisions."""

from operator import attrgetter
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin import board_lists, league_seats
from config.admin.forms.base import CheckedForm, reason
from config.admin.pages import PAGE_SIZE, actor, page, query_number, render_page, require
from leaderboard.finals import chunks, revisions, sections, workbook
from leaderboard.models import Final, Payout
from scores.models import Correction
from scores.players import profiles
from seasons import leagues
from seasons.boards import MAIN
from seasons.common import paging, values
from seasons.models import Season

CORRECTIONS_SHOWN = 10


class PayoutForm(CheckedForm):
    reference = forms.CharField(max_length=revisions.MAX_REFERENCE, help_text="The reward run's own id.")


class VoidForm(CheckedForm):
    reason = reason(help_text="Kept for ever, with your name.")


class ChangedPlayer(NamedTuple):
    move: revisions.Move
    verdict: str  # It is "gains", "loses", "rises" or "drops", or empty if the tier is the same.


def _tier_change(move: revisions.Move, final: Final, board_id: str) -> ChangedPlayer:
    names = [tier["name"] for tier in revisions.tiers_of(final, board_id)]
    old, new = (placing.tier if placing else None for placing in (move.old, move.new))
    if old == new:
        return ChangedPlayer(move, "")
    if old and new:
        return ChangedPlayer(move, "rises" if names.index(new) < names.index(old) else "drops")
    return ChangedPlayer(move, "gains" if new else "loses")


def _league_board(season: Season) -> str | None:
    return None if season.league is None else leagues.of(season).board_id


def _payout_warnings(final: Final) -> list[str]:
    warnings = [
        f"Rewards were already paid from revision {payout.final.revision}, as {payout.reference}."
        for payout in revisions.payouts(final.season)
    ]
    if warnings:
        warnings.append("This records a further payout. Check that no player is paid twice.")
    if (newest := revisions.get(final.season, None)) != final:
        warnings.append(f"Revision {final.revision} was amended. The newest is revision {newest.revision}.")
    return warnings


def _record_payout(request: HttpRequest, form: PayoutForm, final: Final) -> None:
    revisions.lock_payouts(final.season)
    warnings = _payout_warnings(final)
    payout, new = revisions.record_payout(final, **form.cleaned_data, actor=actor(request), now=timezone.now())
    if new:
        form.confirm(warnings)
        messages.success(request, f"The payout is recorded against revision {final.revision}.")
    else:
        messages.warning(request, f"{payout.actor} had already entered this reference. Nothing was added.")


def _void_consequences(final: Final, reference: str) -> list[str]:
    paid = final.payouts.exclude(reference=reference).exists()
    return [
        f"The payout {reference} stays on record, marked as void. This cannot be undone, and takes no reward back.",
        f"Revision {final.revision} {'still counts as paid, by another payout' if paid else 'will count as not paid'}.",
    ]


def _void_payout(request: HttpRequest, final: Final, payout: Payout) -> HttpResponse:
    require(request, OPERATE)
    season, reference = final.season, payout.reference
    form = VoidForm.from_request(request, consequences=_void_consequences(final, reference))
    here = reverse("rankbook:revision", args=[season.slug, final.revision])
    if form.is_valid():
        with form.applying():
            void, new = revisions.void_payout(
                final, reference, **form.cleaned_data, actor=actor(request), now=timezone.now()
            )
            if new:
                form.confirm(_void_consequences(final, reference))
                messages.success(request, "The payout is voided.")
            else:
                messages.warning(request, f"{void.actor} had already voided this payout. Nothing was added.")
            return redirect(here)
    texts = {"button": "Void the payout", "dangerous": True, "cancel": here}
    return render_page(request, "form", "Void a payout", form=form, season=season, **texts)


@page()
def revision(request: HttpRequest, season: Season, revision: int) -> HttpResponse:
    final, form = revisions.get(season, revision), PayoutForm.from_request(request)
    recorded = Payout.with_voided.filter(final=final).select_related("void").order_by("id")
    if voided := query_number(request, "void"):
        return _void_payout(request, final, get_object_or_404(recorded, pk=voided))
    if form.is_valid():
        with form.applying():
            _record_payout(request, form, final)
            return redirect("rankbook:revision", season.slug, revision)
    after, board_id = query_number(request, "after"), board_lists.query_board(request, season).board_id
    placings = paging.page(lambda limit: chunks.page(final, after, limit, board_id), PAGE_SIZE, attrgetter("position"))
    boards = board_lists.of_season(request, season)
    found = sections.of_boards(final, {board_id, *(board.board_id for board in boards.rows)})
    return render_page(
        request,
        "revision",
        f"Revision {revision}",
        season=season,
        final=final,
        newest=revisions.get(season, None),
        form=form,
        board_id=board_id,
        boards=boards,
        has_moves=board_id == _league_board(season),
        totals={key: section.total_players for key, section in found.items()},
        sizes={} if season.boards is None else sections.sizes(final),
        recorded=recorded,
        fits_workbook=workbook.fits(final),
        paid_from_others=[payout for payout in revisions.payouts(season) if payout.final != final],
        page=placings,
        cards=profiles.cards([placing.player_id for placing in placings.rows]),
    )


@page()
def download(request: HttpRequest, season: Season, revision: int) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{season.slug}-r{revision}.csv"'}
    content = chunks.file(revisions.get(season, revision))
    return StreamingHttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)


@page()
def compare(request: HttpRequest, season: Season) -> HttpResponse:
    """By default, compare the newest revision with the last one that was paid, or else with the one before it."""
    last = query_number(request, "new") or revisions.get(season, None).revision
    paid = [payout.final.revision for payout in revisions.payouts(season) if payout.final.revision < last]
    first = query_number(request, "old") or max(paid, default=max(1, last - 1))
    older, newer = (revisions.get(season, revision) for revision in sorted((first, last)))
    changed = paging.page(
        lambda limit: revisions.changed_boards(
            older, newer, after=board_lists.query_text(request, "boards_after"), limit=limit
        ),
        PAGE_SIZE,
        str,
    )
    first_choice = _league_board(season) or MAIN
    usual = first_choice if first_choice in changed.rows or not changed.rows else changed.rows[0]
    board_id = board_lists.query_board(request, season, usual).board_id
    has_moves = board_id == _league_board(season)
    tiers_only = (
        request.GET.get("show", "tiers" if has_moves or revisions.tiers_of(newer, board_id) else "all") == "tiers"
    )
    after = values.text(request.GET.get("after", ""), "after", values.MAX_ID_BYTES)
    moves, next_after = paging.page(
        lambda limit: revisions.moves(older, newer, after=after, limit=limit, tiers_only=tiers_only, board_id=board_id),
        PAGE_SIZE,
        lambda move: move.player_id,
    )
    between = Correction.objects.filter(season=season, epoch__gt=older.version, epoch__lte=newer.version)
    causes = paging.page(lambda limit: between.order_by("epoch", "id")[:limit], CORRECTIONS_SHOWN, lambda row: row.pk)
    return render_page(
        request,
        "compare",
        "Compare revisions",
        season=season,
        pair=[older, newer],
        board_id=board_id,
        changed=changed,
        totals={final.revision: sections.of(final, board_id).total_players for final in (older, newer)},
        finals=list(season.finals.order_by("revision")),
        tiers_only=tiers_only,
        has_moves=has_moves,
        next_seats=league_seats.next_seats(season, [move.player_id for move in moves]) if has_moves else {},
        page=paging.Page([_tier_change(move, newer, board_id) for move in moves], next_after),
        corrections=causes.rows,
        more_corrections=causes.after,
        cards=profiles.cards({item.player_id for item in moves} | {item.player_id for item in causes.rows}),
    )
