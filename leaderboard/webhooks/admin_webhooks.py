"""Setting webhooks up. Who may not change one sees neither its secret nor its URL's path, which may hold a token."""

from typing import Any

import httpx
from django import forms
from django.contrib.admin import display
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.admin import ModelAdmin
from unfold.decorators import action
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks import addresses, editing
from seasons.audit import EVENT_KINDS
from seasons.common.errors import Invalid


class WebhookForm(forms.ModelForm):  # type: ignore[type-arg]
    events = forms.MultipleChoiceField(
        choices=[(kind, kind) for kind in EVENT_KINDS],
        initial=EVENT_KINDS,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            addresses.check_url(url)
        except Invalid as refusal:
            raise forms.ValidationError(refusal.detail) from None
        return url


class WebhookAdmin(ModelAdmin):  # type: ignore[misc]
    icon = "webhook"
    form = WebhookForm
    ordering = ["name"]
    list_display = ["name", "host", "sends", "active", "queue", "last_call"]
    readonly_fields = ["host", "sends", "queue", "last_call", "signing_secret"]
    actions = None
    actions_submit_line = ["send_test", "replace_secret"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Webhook]:
        states = Delivery.State.values
        return Webhook.objects.annotate(**{s: Count("deliveries", filter=Q(deliveries__state=s)) for s in states})

    def get_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[str]:
        if obj is None:
            return list(editing.SETTINGS)
        if self.has_change_permission(request):
            return [*editing.SETTINGS, "signing_secret", "queue", "last_call"]
        return self.list_display

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return False  # Django would otherwise filter the list by any field, the secret included.

    @display(description="Host")
    def host(self, webhook: Webhook) -> str:
        return httpx.URL(webhook.url).netloc.decode()

    @display(description="Events")
    def sends(self, webhook: Webhook) -> str:
        return ", ".join(webhook.events)

    @display(description="Deliveries")
    def queue(self, webhook: Webhook) -> str:
        counts = ", ".join(f"{getattr(webhook, state):,} {state}" for state in Delivery.State.values)
        return format_html('<a class="text-link" href="{}">{}</a>', _deliveries_of(webhook), counts)

    @display(description="Last call")
    def last_call(self, webhook: Webhook) -> str:
        called = webhook.deliveries.exclude(last_outcome="").order_by("-last_attempt_at")
        return called.values_list("last_outcome", flat=True).first() or "None yet."

    @display(description="Secret")
    def signing_secret(self, webhook: Webhook) -> str:
        return format_html('<code class="select-all">{}</code>', webhook.secret)

    def save_model(self, request: HttpRequest, obj: Webhook, form: WebhookForm, change: bool) -> None:
        if form.has_changed() or not change:
            editing.save(obj, actor=request.user.get_username())
        for pressed in self.get_actions_submit_line(request, obj.pk):
            if pressed.action_name in request.POST:
                pressed.method(request, obj)

    @action(description="Send a test event", permissions=["change"])  # type: ignore[untyped-decorator]
    def send_test(self, request: HttpRequest, webhook: Webhook) -> None:
        editing.send_test(webhook, actor=request.user.get_username(), now=timezone.now())
        self.message_user(request, "A test event is on its way. Its outcome will be under Deliveries.")

    @action(description="Replace the secret", permissions=["change"])  # type: ignore[untyped-decorator]
    def replace_secret(self, request: HttpRequest, webhook: Webhook) -> None:
        editing.replace_secret(webhook, actor=request.user.get_username(), now=timezone.now())
        self.message_user(request, "Give the receiver the new secret. The old one also signs for one more day.")

    def response_add(self, request: HttpRequest, obj: Webhook, *args: Any, **kwargs: Any) -> HttpResponse:
        self.message_user(request, "Added. Give the receiver its secret, which is below.")
        return redirect("admin:leaderboard_webhook_change", obj.pk)

    def response_change(self, request: HttpRequest, obj: Webhook) -> HttpResponse:
        if any(pressed.action_name in request.POST for pressed in self.get_actions_submit_line(request, obj.pk)):
            return redirect("admin:leaderboard_webhook_change", obj.pk)
        response: HttpResponse = super().response_change(request, obj)
        return response

    def has_delete_permission(self, request: HttpRequest, obj: Webhook | None = None) -> bool:
        return bool(self.has_change_permission(request))

    def get_deleted_objects(self, objs: list[Webhook], request: HttpRequest) -> tuple[Any, ...]:
        """Counted, not listed: there may be very many."""
        return objs, {"deliveries": Delivery.objects.filter(webhook__in=objs).count()}, set(), []

    def delete_model(self, request: HttpRequest, obj: Webhook) -> None:
        editing.delete(obj, actor=request.user.get_username())


def _deliveries_of(webhook: Webhook) -> str:
    return reverse("admin:leaderboard_delivery_changelist", query={"webhook__id__exact": webhook.pk})
