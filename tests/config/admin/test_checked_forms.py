"""The one mechanism behind every form that can go stale, through a form that edits a login."""

from django.contrib.auth.models import User

from config.access import roles
from tests.support.admin_client import words


def test_a_stale_form_keeps_what_was_typed_and_does_not_undo_the_other_edit(administrator, support):
    path = f"logins/{support.user.pk}/"
    opened = administrator.get(path)
    administrator.send(administrator.get(path), role="Support")
    again = administrator.send(opened, role="Operator", active="on")
    assert "May log in: now no (was yes)." in words(again)
    assert roles.role_of(User.objects.get(pk=support.user.pk)) == "Support"
    form = again.context["form"]
    assert (form["role"].value(), form["active"].value()) == ("Operator", False)
    administrator.send(again, role="Operator")
    saved = User.objects.get(pk=support.user.pk)
    assert (roles.role_of(saved), saved.is_active) == ("Operator", False)


def test_a_form_that_cannot_say_what_it_showed_is_not_applied(administrator, support):
    reply = administrator.post(f"logins/{support.user.pk}/", role="Operator", active="on", shown="0" * 64)
    assert "nothing was saved" in words(reply)
    assert roles.role_of(User.objects.get(pk=support.user.pk)) == "Support"
