"""The page on which a login turns its own second factor on or off."""

from base64 import b32encode
from typing import cast

import segno
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from config.access import logins, roles, second_factor
from config.admin.forms.base import Form
from config.admin.forms.logins import CodeField
from config.admin.pages import page, render_page
from seasons.common.errors import Invalid, Problem

NEW_KEY = "second_factor_key"


class SecondFactorForm(Form):
    code = CodeField(label="Code from the app")
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def code_of(self, user: User) -> str:
        if not user.check_password(self.cleaned_data["password"]):
            raise Invalid("this is not your password.", field="password")
        return str(self.cleaned_data["code"])


@page(to_post=roles.READ)
def own(request: HttpRequest) -> HttpResponse:
    user, form = cast(User, request.user), SecondFactorForm.from_request(request)
    if logins.uses_provider(user):
        raise Problem("single_sign_on", "You use single sign-on, so your provider looks after your second factor.")
    return _turn_off(request, user, form) if second_factor.is_on(user) else _turn_on(request, user, form)


def _turn_on(request: HttpRequest, user: User, form: SecondFactorForm) -> HttpResponse:
    device = TOTPDevice(user=user, key=request.session.setdefault(NEW_KEY, default_key()))
    if form.is_valid():
        with form.showing_errors():
            second_factor.turn_on(user, device.key, form.code_of(user))
            del request.session[NEW_KEY]
            messages.success(request, "The second factor is on. From now on, logging in takes a code.")
            return redirect("rankbook:home")
    picture = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
    shown = {"picture": picture, "key": b32encode(device.bin_key).decode()}
    return render_page(request, "second_factor", "Second factor", form=form, button="Turn it on", **shown)


def _turn_off(request: HttpRequest, user: User, form: SecondFactorForm) -> HttpResponse:
    if form.is_valid():
        with form.showing_errors():
            second_factor.check(user, form.code_of(user))
            second_factor.remove(user, actor=user.username)
            messages.success(request, "The second factor is off.")
            return redirect("rankbook:home")
    return render_page(request, "second_factor", "Second factor", form=form, button="Turn it off", dangerous=True)
