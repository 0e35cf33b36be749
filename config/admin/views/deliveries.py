"""The deliveries of events to webhooks. Nobody edits one, but an operator can have it sent again."""

import msgspec
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from config.admin.forms.webhooks import DeliveryFilter, ResendForm
from config.admin.pages import actor, newest_first, page, render_page
from leaderboard.models import Delivery
from leaderboard.webhooks import editing
from leaderboard.webhooks.messages import body


@page()
def listing(request: HttpRequest) -> HttpResponse:
    form, ticks = DeliveryFilter(request.GET), ResendForm.from_request(request)
    rows = form.narrow(Delivery.objects.select_related("webhook", "event"))
    if ticks.is_valid():
        send_again(request, rows if ticks.cleaned_data["all_pages"] else ticks.cleaned_data["chosen"])
        return redirect(request.get_full_path())
    return render_page(request, "deliveries", "Deliveries", form=form, ticks=ticks, page=newest_first(request, rows))


@page()
def detail(request: HttpRequest, number: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=number)
    text = msgspec.json.format(body(delivery.event)).decode()
    return render_page(request, "delivery", str(delivery), delivery=delivery, body=text)


@page()
@require_POST
def resend(request: HttpRequest, number: int) -> HttpResponse:
    send_again(request, Delivery.objects.filter(pk=get_object_or_404(Delivery, pk=number).pk))
    return redirect("rankbook:delivery", number)


def send_again(request: HttpRequest, chosen: QuerySet[Delivery]) -> None:
    in_order = list(chosen.select_related("webhook", "event").order_by("id"))
    editing.resend(in_order, actor=actor(request), now=timezone.now())
    messages.info(request, f"Queued to be sent again: {len(in_order):,}.")
    if not all(delivery.webhook.active for delivery in in_order):
        messages.warning(request, "A webhook that is switched off gets nothing until it is on again.")
