"""The deliveries of events to webhooks. Nobody edits one, but an operator can resend or dismiss it."""

from collections import Counter

import msgspec
from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from config.access.roles import OPERATE
from config.admin.forms.webhooks import DeliveryFilter, DismissForm, ResendForm
from config.admin.pages import actor, newest_first, page, render_page
from leaderboard.models import Delivery
from leaderboard.webhooks import editing, failures
from leaderboard.webhooks.messages import body


@page()
def listing(request: HttpRequest) -> HttpResponse:
    form, ticks = DeliveryFilter(request.GET), ResendForm.from_request(request)
    rows = form.narrow(Delivery.objects.select_related("webhook", "event"))
    if ticks.is_valid():
        send_again(request, rows if ticks.cleaned_data["all_pages"] else ticks.cleaned_data["chosen"])
        return redirect(request.get_full_path())
    listed, failing = newest_first(request, rows), rows.filter(failures.FAILING).exists()
    return render_page(request, "deliveries", "Deliveries", form=form, ticks=ticks, page=listed, failing=failing)


@page()
def detail(request: HttpRequest, number: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=number)
    text = msgspec.json.format(body(delivery.event)).decode()
    facts = {
        "failing": failures.failing().filter(pk=number).exists(),
        "attempts_not_kept": delivery.attempts - sum(bool(line["attempt"]) for line in delivery.history),
    }
    return render_page(request, "delivery", str(delivery), delivery=delivery, body=text, **facts)


@page()
@require_POST
def resend(request: HttpRequest, number: int) -> HttpResponse:
    send_again(request, Delivery.objects.filter(pk=get_object_or_404(Delivery, pk=number).pk))
    return redirect("rankbook:delivery", number)


def send_again(request: HttpRequest, chosen: QuerySet[Delivery]) -> None:
    # Those that are queued or were just tried come last, so that the next request goes on with the rest.
    in_turn = chosen.order_by(F("next_attempt_at").asc(nulls_first=True), "last_attempt_at", "id")
    batch, more = _one_batch(in_turn)
    editing.resend(batch, actor=actor(request), now=timezone.now())
    messages.info(request, f"Queued to be sent again: {len(batch):,}.")
    if more:
        messages.warning(request, "More deliveries match than can be resent at once. Resend again for the next ones.")
    if not all(delivery.webhook.active for delivery in batch):
        messages.warning(request, "A webhook that is switched off gets nothing until it is on again.")


@page(OPERATE)
def dismiss(request: HttpRequest) -> HttpResponse:
    """Dismiss the failing deliveries that match the list's filter."""
    batch, more = _one_batch(DeliveryFilter(request.GET).narrow(failures.failing()).order_by("id"))
    back = reverse("rankbook:deliveries", query=request.GET)
    if not batch:
        messages.info(request, "No failing delivery matches, so nothing was dismissed.")
        return redirect(back)
    consequences = _dismissing(batch, more)
    form = DismissForm.from_request(request, consequences=consequences)
    if form.is_valid():
        with form.applying():
            form.confirm(consequences)
            count = editing.dismiss(batch, reason=form.cleaned_data["reason"], actor=actor(request), now=timezone.now())
            messages.info(request, f"Dismissed: {count:,}.")
            return redirect(back)
    return render_page(request, "form", "Dismiss deliveries", form=form, button="Dismiss", dangerous=True, cancel=back)


def _dismissing(batch: list[Delivery], more: bool) -> list[str]:
    groups = Counter((str(delivery), delivery.event.payload.get("season_id")) for delivery in batch)
    return [
        "These deliveries leave Home and the alerts, and are not sent again unless you resend them.",
        *(f"{name}{f', for {season}' if season else ''}: {count:,}" for (name, season), count in groups.items()),
        *(["More are failing than can be dismissed at once. These are the oldest."] if more else []),
    ]


def _one_batch(rows: QuerySet[Delivery]) -> tuple[list[Delivery], bool]:
    """As many as one request may change, and whether there are more."""
    limit = editing.MAX_DELIVERIES_AT_ONCE
    found = list(rows.select_related("webhook", "event").defer("history")[: limit + 1])
    return found[:limit], len(found) > limit
