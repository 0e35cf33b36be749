"""Managing logins, changing one's own password, and the page for a login that is locked out."""

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from config.access import keys, logins, roles, second_factor
from config.access.sso import accounts
from config.admin.forms.base import EditForm, Form
from config.admin.pages import actor, newest_first, page, render_page
from seasons import audit

SECRET = forms.PasswordInput({"autocomplete": "new-password"})


class RoleForm(Form):
    role = forms.ChoiceField(
        choices=[(role, f"{role}: {meaning}") for role, meaning in roles.ROLES.items()],
        widget=forms.RadioSelect,
        initial=roles.SUPPORT,
    )


class NewLoginForm(RoleForm):
    field_order = ["name"]

    name = forms.CharField(help_text="It cannot be changed: the audit trail shows it.")
    password = forms.CharField(strip=False, widget=SECRET, help_text="At least 10 characters. Its owner can change it.")


class EditLoginForm(RoleForm, EditForm):
    active = forms.BooleanField(label="May log in", required=False)
    password = forms.CharField(
        strip=False,
        widget=SECRET,
        label="New password",
        required=False,
        help_text="Empty: unchanged. A new one lifts a lockout.",
    )
    reset_second_factor = forms.BooleanField(
        label="Remove the second factor",
        required=False,
        help_text="For a lost phone. The password alone then logs in, until its owner sets up an app again.",
    )


class ProviderLoginForm(EditForm):
    active = forms.BooleanField(label="May log in", required=False)
    release = forms.BooleanField(
        label="Release it from its account at the provider",
        required=False,
        help_text="For a person who has a new account. The next account to sign on with this name gets the login.",
    )


@page(roles.ADMINISTER)
def listing(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, User.objects.prefetch_related("groups", "provider_account", "totpdevice_set"))
    role_of = {user: roles.role_of(user) for user in listed.rows}
    return render_page(request, "logins", "Logins", page=listed, roles=role_of)


@page(roles.ADMINISTER)
def new(request: HttpRequest) -> HttpResponse:
    form = NewLoginForm.from_request(request)
    if form.is_valid():
        with form.showing_errors():
            logins.create(**form.cleaned_data, actor=actor(request))
            messages.success(request, "The login is ready.")
            return redirect("rankbook:logins")
    return render_page(request, "form", "New login", form=form, button="Make the login")


def _state(user: User) -> dict[str, object]:
    if logins.uses_provider(user):
        return {"active": user.is_active}
    return {"role": roles.role_of(user), "active": user.is_active}


def _keys_notice(user: User) -> str:
    if not (made := keys.made_by(user.username)):
        return ""
    names = ", ".join(f"{key.name} ({key.prefix}…)" for key in made)
    return f"Keys that {user.username} made go on working while the login is off: {names}. Revoke them under API keys."


def _provider_notice(user: User) -> str:
    if not logins.uses_provider(user):
        return ""
    account = user.provider_account
    owner = f"belongs to subject {account.subject} at {account.issuer}" if account.subject else "is released"
    return f"This login {owner}. The provider decides its role at every sign-on."


def _edit_form(request: HttpRequest, user: User) -> EditForm:
    if logins.uses_provider(user):
        return ProviderLoginForm.from_request(request, initial=_state(user))
    form = EditLoginForm.from_request(request, initial=_state(user))
    if not second_factor.is_on(user):
        del form.fields["reset_second_factor"]
    return form


def _save(user: User, form: EditForm, by: str) -> None:
    fields = dict(form.cleaned_data)
    if fields.pop("reset_second_factor", False):
        second_factor.remove(user, actor=by)
    if logins.uses_provider(user):
        accounts.edit(user, **fields, actor=by)
    elif {"role", "active", "password"} & set(form.changed_data):
        logins.edit(user, **fields, actor=by)


@page(roles.ADMINISTER)
def edit(request: HttpRequest, number: int) -> HttpResponse:
    user = get_object_or_404(User, pk=number)
    form = _edit_form(request, user)
    if form.is_valid():
        with form.applying():
            user = User.objects.select_for_update().get(pk=number)
            form.check_unchanged(_state(user))
            if not set(form.changed_data) - {"shown"}:
                messages.info(request, "Nothing was changed.")
                return redirect("rankbook:logins")
            _save(user, form, actor(request))
            if user == request.user:
                update_session_auth_hash(request, user)
            messages.success(request, "The login is saved.")
            if not user.is_active and (notice := _keys_notice(user)):
                messages.warning(request, notice)
            return redirect("rankbook:logins")
    intro = f"{_provider_notice(user)} {_keys_notice(user)}".strip()
    return render_page(request, "form", f"Login {user.username}", form=form, intro=intro, button="Save")


@page(to_post=roles.READ)
def change_password(request: HttpRequest) -> HttpResponse:
    response = admin.site.password_change(request)
    if response.status_code == 302:
        audit.record("login.password_changed", actor=actor(request))
    return response


def locked_out(request: HttpRequest, *attempt: object) -> HttpResponse:
    minutes = int(settings.AXES_COOLOFF_TIME.total_seconds() // 60)
    context = {**admin.site.each_context(request), "title": "Too many failed logins", "minutes": minutes}
    return render(request, "admin/rankbook/locked_out.html", context, status=429)
