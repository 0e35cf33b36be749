"""The logins of people whom a provider vouches for. The provider decides their role, and they have no password."""

from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from config.access import logins, roles
from config.access.sso import claims as read
from config.access.sso.claims import Claims
from config.access.sso.models import ProviderAccount
from seasons import audit
from seasons.common.errors import Invalid, Problem


def sign_on(claims: Claims) -> User:
    """Give the person's login with the role that the claims map to, or refuse them."""
    role, identity = read.role(claims), {"issuer": claims["iss"], "subject": claims["sub"]}
    with transaction.atomic():
        known = {f"provider_account__{field}": value for field, value in identity.items()}
        user = User.objects.select_for_update().filter(**known).first()
        if role and not user:
            user = _first_login(read.login_name(claims), role, identity)
        if user and not user.is_active:
            raise Problem("switched_off", "Your login is switched off. Ask an administrator.", status=403)
        if user and role != roles.role_of(user):
            logins.save_with_role(user, role)
            audit.record("login.role_mapped", actor=audit.SYSTEM, name=user.username, role=role)
        if user and role:
            audit.record("login.signed_on", actor=user.username, role=role, **identity)
            return user
    # This follows the commit, so that a role which the provider took away is gone from open sessions too.
    raise Problem("no_role", "Your account has no role in Rankbook. Ask whoever manages your provider.", status=403)


def _first_login(name: str, role: str, identity: dict[str, Any]) -> User:
    released = ProviderAccount.objects.select_related("user").select_for_update().filter(subject="")
    if account := released.filter(user__username__iexact=User.normalize_username(name)).first():
        ProviderAccount.objects.filter(pk=account.pk).update(**identity)
        audit.record("login.claimed", actor=audit.SYSTEM, name=account.user.username, **identity)
        return account.user
    try:
        user = logins.new_user(name)
        user.set_unusable_password()
        logins.save_with_role(user, role)
        ProviderAccount.objects.create(user=user, **identity)
    except Invalid:
        raise Problem("no_name", "Your name at the provider cannot be the name of a login.", status=403) from None
    except (Problem, IntegrityError):
        detail = f"The name {name} belongs to another login, so you cannot have it. Ask an administrator."
        raise Problem("login_exists", detail, status=403) from None
    audit.record("login.created", actor=audit.SYSTEM, name=user.username, role=role, **identity)
    return user


@transaction.atomic
def edit(user: User, *, active: bool, release: bool = False, actor: str) -> None:
    """A released login goes to the next account that signs on with its name and a role."""
    if user.username == actor and (release or not active):
        raise Invalid("you cannot switch off or release your own login. Ask another administrator.", field="active")
    if release:
        ProviderAccount.objects.filter(user=user).update(subject="")
        user.set_unusable_password()  # Sessions are tied to this random value, so they end.
    user.is_active = active
    user.save()
    audit.record("login.edited", actor=actor, name=user.username, active=active, released=release)
