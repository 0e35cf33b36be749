"""The list of deliveries. Nothing in it is edited; an operator can have them sent again."""

from typing import Any

import msgspec
from django.contrib.admin import SimpleListFilter, action
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin
from unfold.decorators import display

from leaderboard.models import Delivery
from leaderboard.webhooks import editing, messages
from seasons.audit import EVENT_KINDS

COLOURS = {"pending": "warning", "delivered": "success", "failed": "danger"}
COLUMNS = ["kind", "season", "webhook", "status", "attempts", "last_outcome", "last_attempt_at", "next_attempt_at"]


class KindFilter(SimpleListFilter):
    title = parameter_name = "event"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, kind) for kind in EVENT_KINDS]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Delivery]) -> QuerySet[Delivery]:
        return queryset.filter(event__kind=self.value()) if self.value() in EVENT_KINDS else queryset


class DeliveryAdmin(ModelAdmin):  # type: ignore[misc]
    icon = "outbox"
    ordering = ["-id"]
    list_filter = ["state", "webhook", KindFilter]
    list_select_related = ["webhook", "event"]
    search_fields = ["event__payload__season_id__iexact", "message_id__iexact"]
    search_help_text = "A season id or a webhook-id"
    show_full_result_count = False
    actions = ["resend_chosen"]

    def has_add_permission(self, request: HttpRequest, obj: Delivery | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def has_resend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("rankbook.operate")

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [*COLUMNS, "again"] if self.has_resend_permission(request) else COLUMNS

    def get_fields(self, request: HttpRequest, obj: Delivery | None = None) -> list[str]:
        return [*self.get_list_display(request), "message_id", "body"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.resend_one)
        return [path("<int:pk>/resend/", view, name="leaderboard_delivery_resend"), *super().get_urls()]

    @display(description="Event")  # type: ignore[untyped-decorator]
    def kind(self, delivery: Delivery) -> str:
        return delivery.event.kind

    def season(self, delivery: Delivery) -> str | None:
        season_id: str | None = delivery.event.payload.get("season_id")
        return season_id

    @display(description="State", label=COLOURS, ordering="state")  # type: ignore[untyped-decorator]
    def status(self, delivery: Delivery) -> str:
        return delivery.state

    def body(self, delivery: Delivery) -> str:
        text = msgspec.json.format(messages.body(delivery.event)).decode()
        return format_html('<pre style="white-space: pre-wrap">{}</pre>', text)

    @display(description="Send again")  # type: ignore[untyped-decorator]
    def again(self, delivery: Delivery) -> str:
        """It submits the page's own form, which has the CSRF token."""
        url = reverse("admin:leaderboard_delivery_resend", args=[delivery.pk])
        return format_html('<button class="cursor-pointer font-medium text-link" formaction="{}">Resend</button>', url)

    @method_decorator(require_POST)
    def resend_one(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_resend_permission(request):
            raise PermissionDenied
        delivery = get_object_or_404(Delivery, pk=pk)
        self.resend_chosen(request, Delivery.objects.filter(pk=delivery.pk))
        return redirect("admin:leaderboard_delivery_change", pk)

    @action(description="Resend", permissions=["resend"])
    def resend_chosen(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> None:
        in_order = list(chosen.select_related("webhook", "event").order_by("id"))
        editing.resend(in_order, actor=request.user.get_username(), now=timezone.now())
        self.message_user(request, f"Queued to be sent again: {len(in_order):,}.")
        if not all(delivery.webhook.active for delivery in in_order):
            self.message_user(request, "A webhook that is switched off gets nothing until it is on again.", "warning")
