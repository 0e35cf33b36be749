"""A second operator's decision on corrections to a final."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.base import ReasonForm
from config.admin.pages import actor, page, render_page, state_tabs
from scores.corrections import approvals
from scores.models import Approval, Correction
from scores.players import profiles
from seasons.common.errors import Problem


@page()
def listing(request: HttpRequest) -> HttpResponse:
    tabs = state_tabs(request, Approval.objects.all(), Approval.State.values)
    return render_page(request, "approvals", "Approvals", **tabs)


@page()
def detail(request: HttpRequest, number: int) -> HttpResponse:
    approval, now = get_object_or_404(Approval, pk=number), timezone.now()
    season, batch = approval.season, approvals.batch_of(approval)
    if request.method == "POST":
        approvals.approve(approval, actor=actor(request), now=now)
        messages.success(request, "Approved. A new revision of the final follows.")
        return redirect("rankbook:approval", number)
    made = Correction.objects.filter(season=season, correction_id__in=[asked.correction_id for asked in batch])
    changes, obstacle = list(made.order_by("id")), ""
    if approval.state == Approval.State.WAITING:
        try:
            changes = approvals.preview(season, batch, actor=actor(request), now=now)
        except Problem as problem:
            obstacle = problem.detail
    return render_page(
        request,
        "approval",
        f"Approval {number}",
        approval=approval,
        season=season,
        first=batch[0],
        corrections=changes or batch,
        unmeasured=not changes,
        obstacle=obstacle,
        cards=profiles.cards({asked.player_id for asked in batch}),
        own=approval.requested_by == actor(request),
    )


@page(OPERATE)
def decline(request: HttpRequest, number: int) -> HttpResponse:
    approval, form = get_object_or_404(Approval, pk=number), ReasonForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            approvals.decline(approval, **form.cleaned_data, actor=actor(request), now=timezone.now())
            return redirect("rankbook:approval", number)
    texts = {"intro": "The final stays as it is.", "button": "Decline"}
    return render_page(request, "form", f"Decline approval {number}", form=form, season=approval.season, **texts)
