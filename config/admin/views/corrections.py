"""Asking for corrections: a form, then a preview, and only then a write."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.contrib import messages
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin import board_lists, correction_messages
from config.admin.forms.corrections import FINAL, CorrectionForm, final_fact
from config.admin.pages import actor, page, query_number, render_page
from config.admin.views.players import return_url
from config.templatetags.admin_tags import player_url
from scores.corrections import approvals, batches, disputes, elsewhere, result_names
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import archived
from scores.models import Dispute
from scores.players import profiles
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.models import Season

PREVIEW_SECONDS = 3600


def _dispute(request: HttpRequest, season: Season) -> Dispute | None:
    chosen = query_number(request, "dispute")
    return get_object_or_404(Dispute, season=season, pk=chosen) if chosen else None


def _ticked(request: HttpRequest, season: Season) -> dict[str, Any]:
    """The fields that name the results which were ticked on a player's page, or their matches."""
    names, player = request.GET.getlist("event"), request.GET.get("id", "")
    if season.boards is None or not names:
        return {"results": "\n".join(names)}
    names = [values.text(name, "event", disputes.MAX_NAME) for name in names]
    entries = result_names.find(season, values.player_id(player, "id"), names)
    if "whole_matches" in request.GET:
        matches = dict.fromkeys(str(entry.match_id or entry.event_id) for entry in entries)
        return {"kind": "revoke", "results": "\n".join(matches), "all_boards": True}
    if len({entry.board_id for entry in entries}) == 1:
        return {"results": "\n".join(str(entry.event_id) for entry in entries), "board_id": entries[0].board_id}
    return {"results": "\n".join(names), "all_boards": True}


def _initial(request: HttpRequest, season: Season, dispute: Dispute | None) -> dict[str, Any]:
    board_id = request.GET.get("board_id", MAIN)
    if dispute:
        remedy = disputes.remedy(dispute, reason=dispute.reason, actor=actor(request))
        why = {"reason": remedy.reason, "evidence": remedy.evidence}
        # A dispute that names no result may be the player's own complaint, so a ban is never suggested.
        kind = remedy.kind if dispute.event_ids else None
        if "board_id" not in request.GET and (found := result_names.find(season, dispute.player_id, dispute.event_ids)):
            board_id = found[0].board_id
        results = {"results": "\n".join(dispute.event_ids), "board_id": board_id, "all_boards": True}
        return {"kind": kind, "players": dispute.player_id, **results, **why}
    query, player = request.GET, request.GET.get("id", "")
    return {
        "kind": query.get("kind", "ban"),
        "players": player,
        "board_id": board_id,
        "region": query.get("region"),
        "whole_series": bool(query.get("whole_series")),
        "allow_unknown": bool(player),
        **_ticked(request, season),
    }


def _salt(request: HttpRequest, season: Season) -> str:
    return f"corrections:{season.uid}:{request.user.pk}:{query_number(request, 'dispute')}"


@page(OPERATE)
def correct(request: HttpRequest, season: Season) -> HttpResponse:
    archived.check_not_archived(season.archived_at)
    dispute = _dispute(request, season)
    initial = _initial(request, season, dispute)
    form = CorrectionForm.from_request(request, season=season, dispute=dispute, initial=initial)
    if "back" not in request.POST and form.is_valid():
        with form.showing_errors():
            return _confirm(request, form) if "confirm" in request.POST else _preview(request, form)
    title = f"Uphold dispute {dispute.pk}" if dispute else "Correct scores"
    cancel = reverse("rankbook:dispute", args=[dispute.pk]) if dispute else return_url(request, season)
    return _render(request, form, "correct", title, cancel=cancel, board_ids=board_lists.suggestions(season))


def _render(request: HttpRequest, form: CorrectionForm, template: str, title: str, **context: Any) -> HttpResponse:
    shared = {"season": form.season, "dispute": form.dispute, "needs_approval": batches.needs_approval(form.season)}
    return render_page(request, template, title, form=form, **shared, **context)


def _preview(request: HttpRequest, form: CorrectionForm) -> HttpResponse:
    season, login, now = form.season, actor(request), timezone.now()
    batch, plan = form.batch(actor=login, now=now)
    others = elsewhere.find(season, batch)
    form.carry(form.facts_of(batch, plan) | _finals([other.season for other in others]))
    return _render(
        request,
        form,
        "preview",
        "Preview",
        corrections=approvals.preview(season, batch, actor=login, now=now) if batch else [],
        amends_nothing=batch and approvals.amends_nothing(season, batch, actor=login, now=now),
        plan=plan,
        bans=plan.bans,
        effects=plan.basis if form.cleaned_data["kind"] == "set_division" else {},
        left_out=list(plan.left_out.items()),
        elsewhere=[_other_season(other, login, now) for other in others],
        ticked=request.POST.getlist("also"),
        cards=profiles.cards({asked.player_id for asked in batch}),
        reach=board_lists.reach(season, batch),
        other_boards=sorted({entry.board_id for entry in elsewhere.on_other_boards(season, batch)}),
        # The signed batch includes its ids, so exactly this is applied, and a second click adds nothing.
        batch=signing.dumps(msgspec.to_builtins(batch), salt=_salt(request, season), compress=True),
    )


def _finals(seasons: Sequence[Season]) -> dict[str, str]:
    return {f"{FINAL} of {season}": made for season in seasons if (made := final_fact(season))}


def _other_season(other: elsewhere.OtherSeason, login: str, now: datetime) -> dict[str, Any]:
    offer = {"season": other.season, "results": other.results, "needs_approval": batches.needs_approval(other.season)}
    try:
        approvals.check_not_waiting(other.season, other.batch)
        if approvals.amends_nothing(other.season, other.batch, actor=login, now=now):
            raise approvals.ChangesNothing
        return {**offer, "corrections": approvals.preview(other.season, other.batch, actor=login, now=now)}
    except Problem as problem:
        return {**offer, "obstacle": problem.detail}


def _previewed(request: HttpRequest, season: Season) -> list[CorrectionRequest]:
    try:
        shown = signing.loads(request.POST.get("batch", ""), salt=_salt(request, season), max_age=PREVIEW_SECONDS)
    except signing.BadSignature:
        shown = []
    if not (batch := msgspec.convert(shown, list[CorrectionRequest])):
        raise Invalid("That preview is out of date, so nothing was written. Preview again.")
    return batch


def _confirm(request: HttpRequest, form: CorrectionForm) -> HttpResponse:
    """Send the previewed corrections that are still as they were shown, and preview those that have changed again."""
    season, dispute, login, now = form.season, form.dispute, actor(request), timezone.now()
    batch = _previewed(request, season)
    with transaction.atomic():
        approvals.lock_batch(season, batch)
        season.refresh_from_db()
        sent, changed, skipped = form.sort_out(batch, actor=login, now=now)
        approval = None
        if sent and dispute:
            approval = disputes.uphold(dispute, sent[0], others=sent[1:], actor=login, now=now)
        elif sent:
            approval = approvals.submit(season, sent, actor=login, now=now)
    correction_messages.report(request, season, sent, approval, skipped)
    if sent:
        _revoke_elsewhere(request, form, sent, now)
    if changed:
        form.keep_only(changed)
        return _preview(request, form)
    if approval := approval or approvals.asked_by(season, batch):
        return redirect("rankbook:approval", approval.pk)
    if dispute:
        return redirect("rankbook:dispute", dispute.pk)
    if len({asked.player_id for asked in batch}) == 1:
        return redirect(player_url(season, batch[0].player_id, batch[0].params.get("board_id")))
    return redirect("rankbook:season", season.slug)


def _revoke_elsewhere(
    request: HttpRequest, form: CorrectionForm, sent: Sequence[CorrectionRequest], now: datetime
) -> None:
    """Each ticked season has its own transaction, as seasons must be locked in order of id."""
    ticked = request.POST.getlist("also")[: elsewhere.MAX_SEARCHED]
    others = {other.season.slug: other for other in elsewhere.find(form.season, sent)} if ticked else {}
    for slug in ticked:
        if slug not in others:
            messages.warning(request, f"Nothing was revoked in {slug}. None of these results counts there now.")
            continue
        season, batch = others[slug].season, others[slug].batch
        try:
            with transaction.atomic():
                approvals.lock_batch(season, batch)
                season.refresh_from_db()
                if form.changed_facts(_finals([season])):
                    raise Invalid("Its final was made after your preview. To amend it, revoke the result there.")
                approval = approvals.submit(season, batch, actor=actor(request), now=now)
            messages.success(request, f"In {slug}: {correction_messages.outcome(season, batch, approval)}")
        except Problem as problem:
            messages.error(request, f"Nothing was revoked in {slug}. {problem.detail}")
