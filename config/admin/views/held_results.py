"""Accepting and rejecting late results."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils import timezone

from config.admin import pending_work
from config.admin.forms.base import OnceForm, reason
from config.admin.pages import actor, page, render_page, state_tabs
from scores.corrections import approvals, held_decisions, held_results
from scores.models import LateResult

State = LateResult.State
DECISIONS = {"accept": State.ACCEPTED, "reject": State.REJECTED}


class DecisionForm(OnceForm):
    chosen = forms.ModelMultipleChoiceField(
        LateResult.objects.exclude(state=State.FORWARDED).select_related("season").order_by("id"),
        error_messages={"required": "Tick at least one result."},
    )
    decision = forms.ChoiceField(choices=[("accept", "Accept"), ("reject", "Reject")])
    reason = reason()


@page()
def listing(request: HttpRequest) -> HttpResponse:
    form = DecisionForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            return _decide(request, **form.cleaned_data)
    proposed = {
        asked.params["held_id"]: approval
        for approval in pending_work.approvals().filter(corrections__0__kind="accept_held")
        for asked in approvals.batch_of(approval)
    }
    listed = state_tabs(
        request, LateResult.objects.all(), [State.HELD, State.ACCEPTED, State.REJECTED, State.FORWARDED]
    )
    return render_page(
        request,
        "held",
        "Held results",
        form=form,
        proposed=proposed,
        stories=held_results.stories(listed["page"].rows),
        ticked=request.POST.getlist("chosen"),
        **listed,
    )


def _decide(request: HttpRequest, *, chosen: list[LateResult], decision: str, reason: str, token: str) -> HttpResponse:
    state = DECISIONS[decision]
    decided = held_decisions.decide(chosen, state, reason=reason, token=token, actor=actor(request), now=timezone.now())
    if decided.count:
        messages.success(request, f"{decided.count:,} {state}.")
    if earlier := len(decided.earlier):
        logins = ", ".join(sorted({late.decided_by for late in decided.earlier}))
        results = f"{earlier:,} {pluralize(earlier, 'result was,results were')}"
        messages.warning(request, f"{results} already {state} by {logins}, and not decided again.")
    for approval in decided.asked:
        messages.info(request, f"In {approval.season.slug}, this is approval {approval.pk}, which is {approval.state}.")
    return redirect("rankbook:approval", decided.asked[0].pk) if decided.asked else redirect(request.get_full_path())
