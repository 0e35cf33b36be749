"""Codes from an authenticator app (TOTP), which a password login may add. django-otp checks and throttles them."""

from django.contrib.auth.models import User
from django.db import transaction
from django_otp.oath import TOTP
from django_otp.plugins.otp_totp.models import TOTPDevice

from seasons import audit
from seasons.common.errors import Invalid

WRONG_CODE = "this code is wrong, or was already used."


def is_on(user: User) -> bool:
    return bool(TOTPDevice.objects.filter(user=user).exists())


@transaction.atomic
def turn_on(user: User, key: str, code: str) -> None:
    """The code proves that the app holds the key, which is in hexadecimal."""
    User.objects.select_for_update().get(pk=user.pk)
    if is_on(user):
        raise Invalid("this login already has a second factor.", field="code")
    generator = TOTP(bytes.fromhex(key))
    if not generator.verify(int(code), tolerance=1):
        raise Invalid(WRONG_CODE, field="code")
    TOTPDevice.objects.create(user=user, name="app", key=key, last_t=generator.t())
    audit.record("login.second_factor_added", actor=user.username, name=user.username)


def check(user: User, code: str) -> None:
    """Use up a code. Call this outside a transaction, as a wrong code must stay counted."""
    with transaction.atomic():
        device = TOTPDevice.objects.select_for_update().filter(user=user).first()
        if not device:
            raise Invalid("this login's second factor was just removed. Try again.", field="code")
        allowed, throttle = device.verify_is_allowed()
        if device.verify_token(code):
            return
    if not allowed:
        until = f"{throttle['locked_until']:%Y-%m-%d %H:%M:%S} UTC"
        raise Invalid(f"after a wrong code, no code is checked until {until}.", field="code")
    raise Invalid(WRONG_CODE, field="code")


@transaction.atomic
def remove(user: User, *, actor: str) -> None:
    if TOTPDevice.objects.filter(user=user).delete()[0]:
        audit.record("login.second_factor_removed", actor=actor, name=user.username)
