"""Opening, discussing and rejecting disputes. Upholding one goes through the corrections' form."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE, READ
from config.admin import board_lists
from config.admin.forms.base import OnceForm, ReasonForm, evidence, lines, reason
from config.admin.pages import actor, page, render_page, state_tabs
from config.admin.views.players import return_url
from scores.corrections import disputes, parsing, player_lists, result_names
from scores.models import Approval, Dispute
from scores.players import history, profiles
from seasons.models import Season


class DisputeForm(OnceForm):
    player_id = forms.CharField(label="Player")
    event_ids = lines(
        "Results", None, required=False, help_text="Event ids, one to a line. Empty: the player as a whole."
    )
    reason = reason(help_text="What is in doubt?")
    evidence = evidence()


class NoteForm(OnceForm):
    text = lines("Add a note", parsing.MAX_EVIDENCE)


@page()
def listing(request: HttpRequest) -> HttpResponse:
    tabs = state_tabs(request, Dispute.objects.all(), Dispute.State.values)
    return render_page(request, "disputes", "Disputes", **tabs)


@page(to_post=READ)
def new(request: HttpRequest, season: Season) -> HttpResponse:
    suggested = {"player_id": request.GET.get("id"), "event_ids": "\n".join(request.GET.getlist("event"))}
    form = DisputeForm.from_request(request, initial=suggested)
    if season.boards is not None:
        form.fields["event_ids"].help_text += " An id stands for every board, and track-1/m7 for that board alone."
    if form.is_valid():
        with form.showing_errors():
            fields = {**form.cleaned_data, "event_ids": player_lists.lines(form.cleaned_data["event_ids"])}
            opened = disputes.open_dispute(season, **fields, actor=actor(request), now=timezone.now())
            return redirect("rankbook:dispute", opened.pk)
    texts = {"intro": "Nothing changes until an operator upholds it.", "button": "Open the dispute"}
    return render_page(
        request, "form", "Open a dispute", form=form, season=season, cancel=return_url(request, season), **texts
    )


@page(to_post=READ)
def detail(request: HttpRequest, number: int) -> HttpResponse:
    dispute = get_object_or_404(Dispute, pk=number)
    season, player_id, form = dispute.season, dispute.player_id, NoteForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            disputes.add_note(dispute, **form.cleaned_data, actor=actor(request), now=timezone.now())
            return redirect("rankbook:dispute", number)
    results = result_names.find(season, player_id, dispute.event_ids)
    standings = board_lists.of_player(request, season, player_id, among={entry.board_id for entry in results})
    return render_page(
        request,
        "dispute",
        f"Dispute {number}",
        dispute=dispute,
        season=season,
        form=form,
        cards=profiles.cards([player_id]),
        standing=history.any_standing(season, player_id),
        standings=standings,
        results=results,
        notes=dispute.notes.order_by("id"),
        approval=dispute.approvals.filter(state=Approval.State.WAITING).first(),
        declined=dispute.approvals.filter(state=Approval.State.DECLINED).order_by("id"),
        corrections=disputes.corrections(dispute),
    )


@page(OPERATE)
def reject(request: HttpRequest, number: int) -> HttpResponse:
    dispute, form = get_object_or_404(Dispute, pk=number), ReasonForm.from_request(request)
    if form.is_valid():
        with form.showing_errors(), transaction.atomic():
            if (current := disputes.locked(dispute)).state == Dispute.State.OPEN:
                disputes.reject(current, **form.cleaned_data, actor=actor(request), now=timezone.now())
                messages.success(request, "The dispute is rejected.")
            else:
                told = f"This dispute was already {current.state} by {current.decided_by}. Nothing more was done."
                messages.warning(request, told)
            return redirect("rankbook:dispute", number)
    texts = {"intro": "The player's standing stays as it is.", "button": "Reject the dispute"}
    return render_page(request, "form", f"Reject dispute {number}", form=form, season=dispute.season, **texts)
