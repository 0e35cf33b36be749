"""Setting up webhooks. Support sees neither a webhook's secret nor its URL's path, which may hold a token."""

from copy import copy
from datetime import datetime
from typing import Any

import httpx
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.base import CheckedForm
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
    if "send_test" in request.POST:
        return _send_test(request, webhook)
    if "replace_secret" in request.POST:
        return redirect("rankbook:replace_secret", number)
    form = WebhookForm.from_request(request, instance=copy(webhook))  # Even an invalid form changes its instance.
    if form.is_valid():
        with form.applying():
            form.check_unchanged(WebhookForm(instance=_locked(number)).facts())
            if set(form.changed_data) & set(editing.SETTINGS):
                editing.save(form.instance, actor=actor(request))
                messages.success(request, "The webhook is saved.")
            else:
                messages.info(request, "Nothing was changed.")
            return redirect("rankbook:webhook", number)
    old_secrets = len(webhook.old_secrets(timezone.now()))
    return render_page(request, "webhook", webhook.name, form=form, old_secrets=old_secrets, **summary(webhook))


def _send_test(request: HttpRequest, webhook: Webhook) -> HttpResponse:
    delivery = editing.send_test(webhook, actor=actor(request), now=timezone.now())
    if webhook.active:
        messages.success(request, "A test event is on its way. Its outcome will show here.")
    else:
        messages.warning(request, "The test event is not sent yet. It waits until the webhook is made active again.")
    return redirect("rankbook:delivery", delivery.pk)


@page(OPERATE)
def replace_secret(request: HttpRequest, number: int) -> HttpResponse:
    webhook, now = get_object_or_404(Webhook, pk=number), timezone.now()
    form = CheckedForm.from_request(request, facts=_secret_facts(webhook, now), consequences=_replacing(webhook, now))
    if form.is_valid():
        with form.applying():
            webhook = _locked(number)
            form.check_unchanged(_secret_facts(webhook, now))
            form.confirm(_replacing(webhook, now))
            editing.replace_secret(webhook, actor=actor(request), now=now)
            messages.success(request, "The secret is replaced. Give the receiver the new one within a day.")
            return redirect("rankbook:webhook", number)
    context = {"button": "Replace the secret", "dangerous": True, "cancel": reverse("rankbook:webhook", args=[number])}
    return render_page(request, "form", f"Replace the secret of {webhook.name}", form=form, **context)


def _secret_facts(webhook: Webhook, now: datetime) -> dict[str, object]:
    replaced_at = webhook.old_secret_until - editing.OLD_SECRET_SIGNS_FOR if webhook.old_secret_until else "never"
    return {"Secret last replaced": replaced_at, "Old secrets that sign": len(webhook.old_secrets(now))}


def _replacing(webhook: Webhook, now: datetime) -> list[str]:
    consequences = [
        "A new secret signs every call from now on. This cannot be undone.",
        "The present secret also signs for one more day. After that, the receiver needs the new one.",
    ]
    if len(editing.secrets_kept(webhook, now)) > 1:
        consequences.append("It was already replaced within a day. The earlier secrets sign for one more day too.")
    return consequences


@page(OPERATE)
def delete(request: HttpRequest, number: int) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=number)
    form = CheckedForm.from_request(request, facts=_undelivered(webhook))
    if form.is_valid():
        with form.applying():
            form.check_unchanged(_undelivered(_locked(number)))
            editing.delete(webhook, actor=actor(request))
            messages.success(request, "The webhook is deleted.")
            return redirect("rankbook:webhooks")
    return render_page(request, "delete_webhook", "Delete the webhook", form=form, **summary(webhook))


def _undelivered(webhook: Webhook) -> dict[str, object]:
    return {"Undelivered events": capped_count(webhook.deliveries.exclude(state=Delivery.State.DELIVERED)) or 0}


def _locked(number: int) -> Webhook:
    return get_object_or_404(Webhook.objects.select_for_update(no_key=True), pk=number)
