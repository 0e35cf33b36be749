"""The form of the login page."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_login_failed
from django.utils.text import capfirst
from unfold.forms import AuthenticationForm

from config.access import second_factor
from seasons.common.errors import Invalid


class CodeField(forms.RegexField):
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})

    def __init__(self, **options: Any) -> None:
        super().__init__(r"\A[0-9]{6}\Z", error_messages={"invalid": "A code has six digits."}, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace(" ", "")  # Apps show a code as two groups of three.


class LoginForm(AuthenticationForm):  # type: ignore[misc]
    """The code is sent with the password, so no session exists that has passed only one of the two."""

    code = CodeField(required=False, help_text="Only if you have set up an authenticator app.")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["code"].widget.attrs["class"] = self.fields["password"].widget.attrs["class"]
        self.offers_single_sign_on = bool(settings.RANKBOOK_OIDC_ISSUER)

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not second_factor.is_on(user):
            return
        if not (code := self.cleaned_data.get("code")):
            raise forms.ValidationError("This login also needs the code from your authenticator app.")
        try:
            second_factor.check(user, code)
        except Invalid as wrong:
            # The lockout counts this as it counts a wrong password.
            user_login_failed.send(__name__, credentials={"username": user.username}, request=self.request)
            raise forms.ValidationError(capfirst(wrong.message)) from None
