"""Managing logins, changing one's own password, and the page for a login that is locked out."""

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from config.access import keys, logins, roles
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


@page(roles.ADMINISTER)
def listing(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, User.objects.prefetch_related("groups"))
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
    return {"role": roles.role_of(user), "active": user.is_active}


def _keys_notice(user: User) -> str:
    if not (made := keys.made_by(user.username)):
        return ""
    names = ", ".join(f"{key.name} ({key.prefix}…)" for key in made)
    return f"Keys that {user.username} made go on working while the login is off: {names}. Revoke them under API keys."


@page(roles.ADMINISTER)
def edit(request: HttpRequest, number: int) -> HttpResponse:
    user = get_object_or_404(User, pk=number)
    form = EditLoginForm.from_request(request, initial=_state(user))
    if form.is_valid():
        with form.applying():
            user = User.objects.select_for_update().get(pk=number)
            form.check_unchanged(_state(user))
            if not {"role", "active", "password"} & set(form.changed_data):
                messages.info(request, "Nothing was changed.")
                return redirect("rankbook:logins")
            logins.edit(user, **form.cleaned_data, actor=actor(request))
            if user == request.user:
                update_session_auth_hash(request, user)
            messages.success(request, "The login is saved.")
            if not user.is_active and (notice := _keys_notice(user)):
                messages.warning(request, notice)
            return redirect("rankbook:logins")
    return render_page(request, "form", f"Login {user.username}", form=form, intro=_keys_notice(user), button="Save")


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
