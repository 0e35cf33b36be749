"""The forms for a webhook and its deliveries."""

from django import forms
from django.db.models import Q

from config.admin.forms.base import CheckedForm, EditForm, FilterForm, Form, reason
from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks import editing, failures
from seasons.audit import EVENT_KINDS

EVENTS = [(kind, kind) for kind in EVENT_KINDS]
STATES = [("", "Any"), ("failing", "Needs attention"), *Delivery.State.choices]


class WebhookForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    events = forms.MultipleChoiceField(choices=EVENTS, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Webhook
        fields = editing.SETTINGS


class DeliveryFilter(FilterForm):
    LOOKUPS = {"webhook__id__exact": "webhook", "event": "event__kind"}

    q = forms.CharField(label="Season id or webhook-id", required=False)
    webhook__id__exact = forms.ModelChoiceField(Webhook.objects, label="Webhook", empty_label="Any", required=False)
    state__exact = forms.ChoiceField(label="State", choices=STATES, required=False)
    event = forms.ChoiceField(choices=[("", "Any"), *EVENTS], required=False)

    def condition(self, name: str, value: object) -> Q:
        if name == "q":
            return Q(event__payload__season_id__iexact=value) | Q(message_id__iexact=value)
        if (name, value) == ("state__exact", "failing"):
            return failures.FAILING
        return super().condition(name, value)


class ResendForm(Form):
    chosen = forms.ModelMultipleChoiceField(Delivery.objects.all(), required=False)
    all_pages = forms.BooleanField(
        label=f"Every delivery that matches the filter, on all pages, up to {editing.MAX_DELIVERIES_AT_ONCE:,}",
        required=False,
    )


class DismissForm(CheckedForm):
    reason = reason()
