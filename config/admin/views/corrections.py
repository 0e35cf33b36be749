"""Asking for corrections: a form, then a preview, and only then a write."""

from typing import Any

import msgspec
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.corrections import CorrectionForm
from config.admin.pages import actor, page, query_number, render_page
from config.admin.views.players import return_url
from config.templatetags.admin_tags import player_url
from scores.corrections import approvals, batches, disputes
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import archived
from scores.models import Dispute
from scores.players import profiles
from seasons.common.errors import Invalid
from seasons.models import Season

PREVIEW_SECONDS = 3600


def _dispute(request: HttpRequest, season: Season) -> Dispute | None:
    chosen = query_number(request, "dispute")
    return get_object_or_404(Dispute, season=season, pk=chosen) if chosen else None


def _initial(request: HttpRequest, dispute: Dispute | None) -> dict[str, Any]:
    if dispute:
        remedy = disputes.remedy(dispute, reason=dispute.reason, actor=actor(request))
        why = {"reason": remedy.reason, "evidence": remedy.evidence}
        return {"kind": remedy.kind, "players": dispute.player_id, "results": "\n".join(dispute.event_ids), **why}
    player = request.GET.get("id", "")
    events = "\n".join(request.GET.getlist("event"))
    return {"kind": request.GET.get("kind", "ban"), "players": player, "results": events, "allow_unknown": bool(player)}


def _salt(request: HttpRequest, season: Season) -> str:
    return f"corrections:{season.uid}:{request.user.pk}:{query_number(request, 'dispute')}"


@page(OPERATE)
def correct(request: HttpRequest, season: Season) -> HttpResponse:
    archived.check_not_archived(season.archived_at)
    dispute, now = _dispute(request, season), timezone.now()
    form = CorrectionForm.from_request(request, season=season, dispute=dispute, initial=_initial(request, dispute))
    shared = {"season": season, "dispute": dispute, "form": form, "needs_approval": batches.needs_approval(season)}
    if "back" not in request.POST and form.is_valid():
        with form.showing_errors():
            if "confirm" in request.POST:
                return _confirm(request, season, dispute)
            batch, plan = form.batch(actor=actor(request), now=now)
            return render_page(
                request,
                "preview",
                "Preview",
                corrections=approvals.preview(season, batch, actor=actor(request), now=now) if batch else [],
                plan=plan,
                left_out=list(plan.left_out.items()),
                cards=profiles.cards(plan.chosen),
                # The signed batch includes its ids, so exactly this is applied, and a second click adds nothing.
                batch=signing.dumps(msgspec.to_builtins(batch), salt=_salt(request, season), compress=True),
                **shared,
            )
    title = f"Uphold dispute {dispute.pk}" if dispute else "Correct scores"
    cancel = reverse("rankbook:dispute", args=[dispute.pk]) if dispute else return_url(request, season)
    return render_page(request, "correct", title, cancel=cancel, **shared)


def _confirm(request: HttpRequest, season: Season, dispute: Dispute | None) -> HttpResponse:
    try:
        shown = signing.loads(request.POST.get("batch", ""), salt=_salt(request, season), max_age=PREVIEW_SECONDS)
    except signing.BadSignature:
        shown = []
    if not (batch := msgspec.convert(shown, list[CorrectionRequest])):
        raise Invalid("That preview is out of date, so nothing was written. Preview again.")
    if dispute:
        approval = disputes.uphold(dispute, batch[0], actor=actor(request), now=timezone.now())
    else:
        approval = approvals.submit(season, batch, actor=actor(request), now=timezone.now())
    if approval:
        return redirect("rankbook:approval", approval.pk)
    messages.success(request, f"{len(batch):,} correction{pluralize(len(batch))} recorded.")
    if dispute:
        return redirect("rankbook:dispute", dispute.pk)
    if len(batch) == 1:
        return redirect(player_url(season, batch[0].player_id))
    return redirect("rankbook:season", season.slug)
