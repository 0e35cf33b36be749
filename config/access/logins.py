"""Creates and edits the admin's logins. None is ever deleted or renamed, because the audit trail names it."""

from axes.utils import reset
from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from config.access import roles
from seasons import audit
from seasons.common.errors import Invalid, Problem


def new_user(name: str) -> User:
    """An unsaved login, if the name is valid and free."""
    user = User(username=name, is_staff=True)
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError:
        raise Invalid("use 1 to 150 letters, digits and @ . + - _ only.", field="name") from None
    user.clean()
    # Approvals ignore the case of names, and the audit trail must not confuse a person with Rankbook itself.
    if user.username.casefold() == audit.SYSTEM or User.objects.filter(username__iexact=user.username).exists():
        raise Problem("login_exists", f"{name!r} is taken. Choose another.", field="name")
    return user


def uses_provider(user: User) -> bool:
    return hasattr(user, "provider_account")


@transaction.atomic
def create(name: str, role: str, password: str, *, actor: str) -> User:
    user = new_user(name)
    _set_password(user, password)
    save_with_role(user, role)
    audit.record("login.created", actor=actor, name=user.username, role=role)
    return user


@transaction.atomic
def edit(user: User, *, role: str, active: bool, password: str = "", actor: str) -> None:
    """A new password also lifts a lockout."""
    if uses_provider(user):
        raise Problem("single_sign_on", "This login has no password, and the provider decides its role.")
    if user.username == actor and not (active and role == roles.role_of(user)):
        raise Invalid(
            "you cannot change your own role or switch yourself off. Ask another administrator.", field="role"
        )
    if password:
        _set_password(user, password)
        reset(username=user.username)
    user.is_active = active
    save_with_role(user, role)
    audit.record("login.edited", actor=actor, name=user.username, role=role, active=active, new_password=bool(password))


def _set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None
    user.set_password(password)


def save_with_role(user: User, role: str | None) -> None:
    if role is not None and role not in roles.ROLES:
        raise Invalid(f"choose one of {', '.join(roles.ROLES)}.", field="role")
    user.is_staff, user.is_superuser = True, role == roles.ADMINISTRATOR
    user.save()
    user.groups.set(Group.objects.filter(name=role) if role else [])
    user.__dict__.pop("_role", None)
