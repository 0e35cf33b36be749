"""Accepting and rejecting late results."""

from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from config.admin import pending_work
from config.admin.forms.base import OnceForm, reason
from config.admin.pages import actor, page, render_page, state_tabs
from scores.corrections import approvals, held_results
from scores.corrections.parsing import CorrectionRequest, Justification
from scores.models import Approval, LateResult
from seasons.models import Season

State = LateResult.State


class DecisionForm(OnceForm):
    chosen = forms.ModelMultipleChoiceField(
        LateResult.objects.exclude(state=State.FORWARDED).order_by("id"),
        error_messages={"required": "Tick at least one result."},
    )
    decision = forms.ChoiceField(choices=[("accept", "Accept"), ("reject", "Reject")])
    reason = reason()


@page()
def listing(request: HttpRequest) -> HttpResponse:
    form = DecisionForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            if asked := _decide(actor(request), **form.cleaned_data):
                return redirect("rankbook:approval", asked[0].pk)
            messages.success(request, f"{len(form.cleaned_data['chosen'])} {form.cleaned_data['decision']}ed.")
            return redirect(request.get_full_path())
    proposed = {
        asked.params["held_id"]: approval
        for approval in pending_work.approvals().filter(corrections__0__kind="accept_held")
        for asked in approvals.batch_of(approval)
    }
    listed = state_tabs(request, LateResult.objects.all(), [State.HELD, State.ACCEPTED, State.REJECTED])
    return render_page(request, "held", "Held results", form=form, proposed=proposed, **listed)


@transaction.atomic
def _decide(login: str, *, chosen: list[LateResult], decision: str, reason: str, token: str) -> list[Approval]:
    by: dict[str, Any] = {"actor": login, "now": timezone.now()}
    batches: dict[Season, list[CorrectionRequest]] = defaultdict(list)
    for late in chosen:
        if decision == "reject":
            held_results.reject(late.season, late.pk, reason=reason, **by)
        else:
            justification = Justification(correction_id=f"{token}-{late.pk}", reason=reason)
            batches[late.season].append(held_results.acceptance(late, justification, actor=login))
    return [asked for season, batch in batches.items() if (asked := approvals.submit(season, batch, **by))]
