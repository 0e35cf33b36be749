import io
import re

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command
from django.test import Client

from config.access import keys, roles
from config.access.models import ApiKey
from seasons.models import AuditEvent
from tests.support.admin_client import words
from tests.support.browser import PASSWORD
from tests.support.client import unique


def log_in(name, password):
    return Client().post("/admin/login/", {"username": name, "password": password})


def test_the_install_makes_the_roles(stores):
    assert {"Support", "Operator"} <= set(Group.objects.values_list("name", flat=True))


def test_five_failures_lock_a_login_out_until_it_gets_a_new_password(support, operator, administrator):
    assert [log_in(support.name, "wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    refused = log_in(support.name, PASSWORD)
    assert refused.status_code == 429 and "Try again in 15 minutes" in refused.text
    assert log_in(operator.name, PASSWORD).status_code == 302
    administrator.post(f"logins/{support.user.pk}/", role="Support", active="on", password="another long one")
    assert log_in(support.name, "another long one").status_code == 302


def test_an_administrator_makes_promotes_and_switches_off_a_login(administrator):
    name = unique()
    assert "too short" in words(administrator.post("logins/new/", name=name, role="Support", password="x"))
    administrator.post("logins/new/", name=name, role="Support", password=PASSWORD)
    for taken in (name.upper(), "Rankbook"):
        assert "is taken" in words(administrator.post("logins/new/", name=taken, role="Support", password=PASSWORD))
    path = f"logins/{User.objects.get(username=name).pk}/"
    administrator.post(path, role="Operator", active="on")
    assert User.objects.get(username=name).has_perm(roles.OPERATE)
    administrator.post(path, role="Operator")
    assert log_in(name, PASSWORD).status_code == 200
    trail = AuditEvent.objects.filter(actor=administrator.name).order_by("id")
    assert [event.action for event in trail] == ["login.created", "login.edited", "login.edited"]
    assert PASSWORD not in str([event.details for event in trail])


def test_saving_an_untouched_login_says_so_and_records_nothing(administrator, support):
    opened = administrator.get(f"logins/{support.user.pk}/")
    assert "Nothing was changed" in words(administrator.send(opened, role="Support", active="on"))
    assert not AuditEvent.objects.filter(actor=administrator.name).exists()


def test_a_form_opened_before_a_login_was_switched_off_does_not_switch_it_on(administrator, support):
    path = f"logins/{support.user.pk}/"
    opened = administrator.get(path)
    administrator.send(administrator.get(path), role="Support")
    assert "changed after you opened it" in words(administrator.send(opened, role="Operator", active="on"))
    assert not User.objects.get(pk=support.user.pk).is_active


def test_an_administrator_cannot_shut_themselves_out(administrator):
    assert "cannot change your own role" in words(
        administrator.post(f"logins/{administrator.user.pk}/", role="Support")
    )


def test_changing_ones_own_password_is_audited(support):
    support.post("password_change/", old_password=PASSWORD, new_password1="a longer one", new_password2="a longer one")
    assert log_in(support.name, "a longer one").status_code == 302
    assert AuditEvent.objects.get(actor=support.name).action == "login.password_changed"


def test_the_command_prints_a_password_that_works(stores):
    name, printed = unique(), io.StringIO()
    call_command("create_login", name, "--role=operator", stdout=printed)
    assert log_in(name, printed.getvalue().strip()).status_code == 302
    with pytest.raises(CommandError, match="is taken"):
        call_command("create_login", name, "--role=operator")


def test_a_key_is_shown_once_made_once_and_can_be_revoked(operator):
    name = unique()
    key = re.search(r"rb_\w+", words(operator.post("keys/new/", name=name, scopes=["read", "write"])))[0]
    assert keys.check(key).scopes == {"read", "write"}
    assert "has this name" in words(operator.post("keys/new/", name=name, scopes=["read", "write"]))
    assert key not in operator.get("keys/").text + operator.get("audit/").text
    operator.post(f"keys/{ApiKey.objects.get(name=name).pk}/revoke/")
    assert keys.check(key) is None


def test_an_operator_cannot_make_a_key_that_would_get_round_the_second_approver(operator, administrator, settings):
    assert "only an administrator" in words(operator.post("keys/new/", name=unique(), scopes=["operate"]))
    assert "rb_" in words(administrator.post("keys/new/", name=unique(), scopes=["operate"]))
    settings.RANKBOOK_SECOND_APPROVER = False
    assert "rb_" in words(operator.post("keys/new/", name=unique(), scopes=["operate"]))
