"""Stand-ins for the first release's admin classes and helpers.

Rankbook registers none of these model admins. If a program does, their pages lead to the current ones, so a subclass's
overrides no longer change what is shown. Each method still gives its answer when it is called.
"""

from typing import Any

import msgspec
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.admin import ModelAdmin

from config.access.roles import OPERATE
from config.admin import pending_work, season_health
from config.admin.forms import base, corrections, scoring, seasons
from config.admin.forms import uploads as upload_forms
from config.admin.forms.webhooks import EVENTS
from config.admin.pages import actor
from config.admin.views import (
    deliveries,
    disputes,
    held_results,
    keys,
    logins,
    players,
    records,
    season,
    webhooks,
)
from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks import addresses, editing, messages
from seasons import lifecycle
from seasons.audit import EVENT_KINDS
from seasons.common.errors import Invalid
from seasons.models import Season

# The table finds classes with a renamed method through these modules, so that the old method names are set first.
MODULES = (base, corrections, disputes, held_results, keys, logins, players, records, season, seasons)
for _class, _old, _new in (
    (base.Form, "of", "from_request"),
    (base.Form, "showing_refusals", "showing_errors"),
    (scoring.ScoringForm, "fix", "disable"),
    (season_health.IndexReading, "of", "from_snapshot"),
    (season.BoardSummary, "of", "from_snapshot"),
):
    setattr(_class, _old, vars(_class)[_new])

REFRESH_SECONDS = 2
UPLOAD_COLOURS = {"Running": "info", "Checked": "success", "Imported": "success", "Failed": "danger"}
DELIVERY_COLOURS = {"pending": "warning", "delivered": "success", "failed": "danger"}
COLUMNS = ["kind", "season", "webhook", "status", "attempts", "last_outcome", "last_attempt_at", "next_attempt_at"]


def legal(season: Season) -> set[str]:
    return lifecycle.allowed_actions(season, timezone.now())


def to_finalize() -> QuerySet[Season]:
    return Season.objects.filter(pk__in=[waiting.pk for waiting in pending_work.seasons_to_finalize()])


class UploadForm(upload_forms.UploadForm):
    class Media:
        js = ["rankbook/admin.js"]


class WebhookForm(forms.ModelForm):  # type: ignore[type-arg]
    events = forms.MultipleChoiceField(choices=EVENTS, initial=EVENT_KINDS, widget=forms.CheckboxSelectMultiple)

    def clean_url(self) -> Any:
        try:
            addresses.check_url(self.cleaned_data["url"])
        except Invalid as problem:
            raise forms.ValidationError(problem.detail) from None
        return self.cleaned_data["url"]


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "event"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        return EVENTS

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(event__kind=self.value()) if self.value() in EVENT_KINDS else queryset


class _RedirectingAdmin(ModelAdmin):  # type: ignore[misc]
    list_page: str
    add_page: str
    row_page: str

    def changelist_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return redirect(reverse(f"rankbook:{self.list_page}", query=request.GET))

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return redirect(reverse(f"rankbook:{self.add_page}", query=request.GET))

    def change_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> Any:
        return redirect(f"rankbook:{self.row_page}", object_id)

    delete_view = history_view = change_view

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_change_permission


class UploadAdmin(_RedirectingAdmin):
    list_page, add_page, row_page, icon = "uploads", "new_upload", "upload", "upload_file"
    list_display = ["file_name", "target", "status", "summary", "uploaded_by", "uploaded_at"]

    def status(self, upload: Any) -> Any:
        return upload.get_state_display()


class DeliveryAdmin(_RedirectingAdmin):
    list_page, add_page, row_page, icon = "deliveries", "deliveries", "delivery", "outbox"
    has_add_permission = _RedirectingAdmin.has_change_permission

    def has_resend_permission(self, request: Any) -> Any:
        return request.user.has_perm(OPERATE)

    def get_urls(self) -> Any:
        return [path("<int:pk>/resend/", self.resend_one, name="leaderboard_delivery_resend"), *super().get_urls()]

    def kind(self, delivery: Delivery) -> str:
        return delivery.event.kind

    def season(self, delivery: Delivery) -> Any:
        return delivery.event.payload.get("season_id")

    def status(self, delivery: Delivery) -> str:
        return delivery.state

    def body(self, delivery: Delivery) -> str:
        return format_html("<pre>{}</pre>", msgspec.json.format(messages.body(delivery.event)).decode())

    def again(self, delivery: Delivery) -> str:
        return format_html('<button formaction="{}">Resend</button>', reverse("rankbook:resend", args=[delivery.pk]))

    def resend_one(self, request: Any, pk: int) -> Any:
        return deliveries.resend(request, number=pk)

    def resend_chosen(self, request: Any, chosen: QuerySet[Delivery]) -> None:
        deliveries.send_again(request, chosen)


class WebhookAdmin(_RedirectingAdmin):
    list_page, add_page, row_page, icon = "webhooks", "new_webhook", "webhook", "webhook"
    form = WebhookForm

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.has_perm(OPERATE))

    has_delete_permission = has_change_permission

    def lookup_allowed(self, lookup: str, value: str, request: Any) -> bool:
        return False

    def host(self, webhook: Webhook) -> Any:
        return webhooks.summary(webhook)["host"]

    def sends(self, webhook: Webhook) -> str:
        return ", ".join(webhook.events)

    def queue(self, webhook: Webhook) -> Any:
        return webhooks.summary(webhook)["deliveries"]

    def last_call(self, webhook: Webhook) -> Any:
        return webhooks.summary(webhook)["last_call"]

    def signing_secret(self, webhook: Webhook) -> str:
        return format_html("<code>{}</code>", webhook.secret)

    def save_model(self, request: Any, obj: Webhook, form: Any, change: bool) -> None:
        editing.save(obj, actor=actor(request))

    def send_test(self, request: Any, webhook: Webhook) -> None:
        editing.send_test(webhook, actor=actor(request), now=timezone.now())

    def replace_secret(self, request: Any, webhook: Webhook) -> None:
        editing.replace_secret(webhook, actor=actor(request), now=timezone.now())

    def response_add(self, request: Any, obj: Webhook, *args: Any, **kwargs: Any) -> Any:
        return redirect("rankbook:webhook", obj.pk)

    def delete_model(self, request: Any, obj: Webhook) -> None:
        editing.delete(obj, actor=actor(request))
