"""Setting up webhooks. Support sees neither a webhook's secret nor its URL's path, which may hold a token."""

from copy import copy
from typing import Any

import httpx
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.webhooks import WebhookForm
from config.admin.pages import actor, newest_first, page, render_page
from config.admin.pending_work import capped_count
from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks import editing


def summary(webhook: Webhook) -> dict[str, Any]:
    outcomes = webhook.deliveries.exclude(last_outcome="").order_by("-last_attempt_at")
    return {
        "webhook": webhook,
        "host": httpx.URL(webhook.url).netloc.decode(),
        "deliveries": ", ".join(f"{capped_count(webhook.deliveries.filter(state=s)) or 0} {s}" for s in Delivery.State),
        "last_call": outcomes.values_list("last_outcome", flat=True).first() or "None yet.",
    }


@page()
def listing(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, Webhook.objects.all())
    return render_page(request, "webhooks", "Webhooks", page=listed, rows=[summary(row) for row in listed.rows])


@page(OPERATE)
def new(request: HttpRequest) -> HttpResponse:
    form = WebhookForm.from_request(request, instance=Webhook())
    if form.is_valid():
        with form.showing_errors():
            webhook = editing.save(form.instance, actor=actor(request))
            messages.success(request, "Added. Give the receiver its secret, which is below.")
            return redirect("rankbook:webhook", webhook.pk)
    return render_page(request, "form", "New webhook", form=form, button="Save")


@page()
def detail(request: HttpRequest, number: int) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=number)
    form = WebhookForm.from_request(request, instance=copy(webhook))  # Even an invalid form changes its instance.
    if form.is_valid():
        with form.showing_errors():
            if set(form.changed_data) & set(editing.SETTINGS):
                editing.save(form.instance, actor=actor(request))
            messages.success(request, _run_button(request, form.instance))
            return redirect("rankbook:webhook", number)
    return render_page(request, "webhook", webhook.name, form=form, **summary(webhook))


def _run_button(request: HttpRequest, webhook: Webhook) -> str:
    if "send_test" in request.POST:
        editing.send_test(webhook, actor=actor(request), now=timezone.now())
        return "A test event is on its way. Its outcome will be under Deliveries."
    if "replace_secret" in request.POST:
        editing.replace_secret(webhook, actor=actor(request), now=timezone.now())
        return "Give the receiver the new secret. The old one also signs for one more day."
    return "The webhook is saved."


@page(OPERATE)
def delete(request: HttpRequest, number: int) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=number)
    if request.method == "POST":
        editing.delete(webhook, actor=actor(request))
        messages.success(request, "The webhook is deleted.")
        return redirect("rankbook:webhooks")
    return render_page(request, "delete_webhook", "Delete the webhook", **summary(webhook))
