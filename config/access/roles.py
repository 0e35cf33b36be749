"""The roles of logins. Their permissions are worked out here, and are not stored in the database."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User

SUPPORT, OPERATOR, ADMINISTRATOR = "Support", "Operator", "Administrator"
ROLES = {
    SUPPORT: "Reads everything, opens disputes and adds notes.",
    OPERATOR: "Also runs seasons, corrects scores, decides and approves.",
    ADMINISTRATOR: "Also manages logins.",
}

READ, OPERATE, ADMINISTER = "rankbook.view_all", "rankbook.operate", "rankbook.administer"


def role_of(user: AbstractBaseUser | AnonymousUser) -> str | None:
    if not isinstance(user, User):
        return None
    if user.is_superuser:
        return ADMINISTRATOR
    if "_role" not in user.__dict__:  # A page asks many times, and a user object lasts one request.
        groups = {group.name for group in user.groups.all()}
        user.__dict__["_role"] = next((role for role in (OPERATOR, SUPPORT) if role in groups), None)
    role: str | None = user.__dict__["_role"]
    return role


class RoleBackend(ModelBackend):
    """The permissions of support and operators. An administrator is a superuser, whom Django allows everything."""

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        role = role_of(user_obj) if user_obj.is_active else None
        app, _, codename = perm.partition(".")
        if codename.startswith("view_"):
            return role is not None
        # An operator who could make logins could approve their own corrections.
        return role == OPERATOR and app != "auth" and (perm == OPERATE or codename.startswith(("add_", "change_")))

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return self.has_perm(user_obj, READ)
