"""A second operator's decision on corrections to a final."""

from collections.abc import Sequence
from datetime import datetime

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin import board_lists
from config.admin.forms.base import CheckedForm, ReasonForm
from config.admin.forms.corrections import player_fact
from config.admin.pages import actor, page, render_page, state_tabs
from config.templatetags.admin_tags import tiebreaker_texts
from scores.corrections import approvals, result_names
from scores.models import Approval, Correction
from scores.players import profiles
from seasons.boards import MAIN, BoardRules, standing_key
from seasons.common.errors import Problem
from seasons.models import Season


@page()
def listing(request: HttpRequest) -> HttpResponse:
    tabs = state_tabs(request, Approval.objects.all(), Approval.State.values)
    return render_page(request, "approvals", "Approvals", **tabs)


def _facts(season: Season, changes: Sequence[Correction]) -> dict[str, str]:
    facts = {}
    for item in changes:
        board_id = item.board_id or MAIN
        rules = season.board_rules.get(board_id)
        old, new = _run(rules, item.old_score, item.old_tiebreakers), _run(rules, item.new_score, item.new_tiebreakers)
        facts[player_fact(result_names.standing(standing_key(board_id, item.player_id)))] = f"{old} to {new}"
    return facts


def _run(rules: BoardRules, score: int | None, tiebreakers: list[int] | None) -> str:
    return "unranked" if score is None else ", ".join([rules.text(score), *tiebreaker_texts(rules, tiebreakers)])


def _tell_decided(request: HttpRequest, approval: Approval) -> None:
    messages.warning(request, f"This was already {approval.state} by {approval.decided_by}. Nothing more was done.")


def _approve(request: HttpRequest, form: CheckedForm, approval: Approval, now: datetime) -> None:
    approval = approvals.locked(approval)
    season, batch = approval.season, approvals.batch_of(approval)
    if approval.state != Approval.State.WAITING:
        return _tell_decided(request, approval)
    approvals.lock_batch(season, batch)
    form.check_unchanged(_facts(season, approvals.preview(season, batch, actor=actor(request), now=now)))
    approvals.approve(approval, actor=actor(request), now=now)
    if approvals.made(season, batch):
        return messages.success(request, "Approved. A new revision of the final follows.")
    return messages.success(request, "Approved. The dispute is upheld, and the final stays as it is.")


@page()
def detail(request: HttpRequest, number: int) -> HttpResponse:
    approval, now = get_object_or_404(Approval, pk=number), timezone.now()
    season, batch = approval.season, approvals.batch_of(approval)
    changes, obstacle, amends_nothing = approvals.made(season, batch), "", False
    if approval.state == Approval.State.WAITING:
        try:
            changes = approvals.preview(season, batch, actor=actor(request), now=now)
            amends_nothing = approvals.amends_nothing(season, batch, actor=actor(request), now=now)
            if amends_nothing and not approval.dispute_id:
                raise approvals.ChangesNothing
        except Problem as problem:
            obstacle = problem.detail
    form = CheckedForm.from_request(request, facts=_facts(season, changes))
    if form.is_valid():
        approvals.check_not_own(approval, actor(request))
        with form.applying():
            _approve(request, form, approval, now)
            return redirect("rankbook:approval", number)
    return render_page(
        request,
        "approval",
        f"Approval {number}",
        approval=approval,
        season=season,
        first=batch[0],
        corrections=changes or batch,
        reach=board_lists.reach(season, batch) if approval.state == Approval.State.WAITING else {},
        unmeasured=not changes,
        obstacle=obstacle,
        amends_nothing=amends_nothing,
        form=form,
        cards=profiles.cards({asked.player_id for asked in batch}),
        own=approval.requested_by == actor(request),
    )


@page(OPERATE)
def decline(request: HttpRequest, number: int) -> HttpResponse:
    approval, form = get_object_or_404(Approval, pk=number), ReasonForm.from_request(request)
    if form.is_valid():
        with form.showing_errors(), transaction.atomic():
            if (current := approvals.locked(approval)).state == Approval.State.WAITING:
                approvals.decline(current, **form.cleaned_data, actor=actor(request), now=timezone.now())
            else:
                _tell_decided(request, current)
            return redirect("rankbook:approval", number)
    texts = {"intro": "The final stays as it is.", "button": "Decline"}
    return render_page(request, "form", f"Decline approval {number}", form=form, season=approval.season, **texts)
