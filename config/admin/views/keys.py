"""Making and revoking API keys."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access import keys, last_use
from config.access.models import SCOPES, ApiKey
from config.access.roles import ADMINISTER, OPERATE
from config.admin.forms.base import Form, TimeField
from config.admin.pages import actor, newest_first, page, render_page
from scores.corrections import batches
from seasons.common.errors import Invalid


class KeyForm(Form):
    name = forms.CharField(help_text="Who will use it, such as match-service. The audit trail shows this name.")
    scopes = forms.MultipleChoiceField(
        choices=[(scope, f"{scope}: {meaning}") for scope, meaning in SCOPES.items()],
        widget=forms.CheckboxSelectMultiple,
    )
    seasons = forms.CharField(
        required=False,
        help_text="Ids of seasons or series, or prefixes such as kart-*, with spaces or commas between them. "
        "Left empty, the key reaches every season.",
    )
    expires = TimeField(required=False, help_text="In UTC. Left empty, the key works until it is revoked.")

    def clean_seasons(self) -> list[str] | None:
        text: str = self.cleaned_data["seasons"]
        return text.replace(",", " ").split() if text else None


@page()
def listing(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, ApiKey.objects.all())
    last_use.bring_up_to_date(listed.rows)
    makers = User.objects.filter(username__in=[key.created_by for key in listed.rows])
    switched_off = set(makers.filter(is_active=False).values_list("username", flat=True))
    return render_page(request, "keys", "API keys", page=listed, switched_off=switched_off, now=timezone.now())


@page(OPERATE)
def new(request: HttpRequest) -> HttpResponse:
    form = KeyForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            powerful = "operate" in form.cleaned_data["scopes"] and batches.second_approver()
            if powerful and not request.user.has_perm(ADMINISTER):
                message = "an operate key names its own approver, so only an administrator may make one."
                raise Invalid(message, field="scopes")
            row, key = keys.create_unless_named(**form.cleaned_data, actor=actor(request))
            return render_page(request, "key", "The new key", row=row, key=key)
    return render_page(request, "form", "New API key", form=form, intro="It is shown only once.", button="Make the key")


@page(OPERATE)
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    row = get_object_or_404(ApiKey, pk=number)
    if request.method == "POST":
        if keys.revoke(row, actor=actor(request), now=timezone.now()):
            messages.success(request, "The key is revoked.")
        else:
            messages.warning(request, "The key was already revoked.")
        return redirect("rankbook:keys")
    intro = f"Every request with the key {row.name} ({row.prefix}…), or with a player's token that it made, "
    intro += "will be refused. This cannot be undone."
    title = "Revoke the key"
    return render_page(request, "form", title, intro=intro, button=title, dangerous=True)
