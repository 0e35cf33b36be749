import re
from base64 import b32decode

import pytest
from django.contrib import admin
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from seasons.models import AuditEvent
from tests.support.admin_client import AdminClient, words
from tests.support.browser import PASSWORD


def code(key, step=0):
    return f"{totp(b32decode(key), drift=step):06}"


def shown_key(login):
    return re.search(r"Key: (\w+)", login.read("second_factor/"))[1]


def log_in(login, code="", password=PASSWORD):
    return Client().post("/admin/login/", {"username": login.name, "password": password, "code": code})


@pytest.fixture
def enrolled(stores):
    login = AdminClient("Support")
    login.key = shown_key(login)
    login.first_code = code(login.key)
    assert "is on" in words(login.post("second_factor/", code=login.first_code, password=PASSWORD))
    return login


@pytest.fixture
def unthrottled(settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 0


def test_turning_it_on_takes_the_password_and_a_code(stores):
    login = AdminClient("Support")
    key = shown_key(login)
    assert "not your password" in words(login.post("second_factor/", code=code(key), password="wrong"))
    assert "code is wrong" in words(login.post("second_factor/", code=code(key, 9), password=PASSWORD))
    assert "six digits" in words(login.post("second_factor/", code="12e456", password=PASSWORD))
    assert log_in(login).status_code == 302


def test_logging_in_takes_the_password_and_a_fresh_code(enrolled, unthrottled):
    assert "also needs the code" in log_in(enrolled).text
    assert "already used" in log_in(enrolled, enrolled.first_code).text
    fresh = code(enrolled.key, 1)
    assert log_in(enrolled, fresh, password="wrong").status_code == 200
    assert [log_in(enrolled, f"{fresh[:3]} {fresh[3:]}").status_code for _ in range(2)] == [302, 200]


def test_wrong_codes_count_towards_the_lockout(enrolled, unthrottled):
    assert [log_in(enrolled, code(enrolled.key, 9)).status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in(enrolled, code(enrolled.key, 1)).status_code == 429


def test_a_wrong_code_delays_the_next_one(enrolled, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 3600
    assert "code is wrong" in words(enrolled.post("second_factor/", code=code(enrolled.key, 9), password=PASSWORD))
    assert "no code is checked until" in log_in(enrolled, code(enrolled.key, 1)).text


def test_its_owner_turns_it_off_with_a_code(enrolled):
    assert "is off" in words(enrolled.post("second_factor/", code=code(enrolled.key, 1), password=PASSWORD))
    assert log_in(enrolled).status_code == 302
    assert shown_key(enrolled) != enrolled.key


def test_an_administrator_removes_it_but_a_new_password_does_not(enrolled):
    administrator, path = AdminClient("Administrator"), f"logins/{enrolled.user.pk}/"
    assert f"{enrolled.name} Support Password and code" in administrator.read("logins/")
    administrator.post(path, role="Support", active="on", password=PASSWORD)
    assert log_in(enrolled).status_code == 200
    administrator.send(administrator.get(path), role="Support", active="on", reset_second_factor="on")
    assert log_in(enrolled).status_code == 302
    trail = AuditEvent.objects.filter(action__startswith="login.second", details__name=enrolled.name).order_by("id")
    assert [(event.action, event.actor) for event in trail] == [
        ("login.second_factor_added", enrolled.name),
        ("login.second_factor_removed", administrator.name),
    ]


def test_no_page_shows_the_key_again(enrolled):
    assert enrolled.key not in enrolled.get("second_factor/").text
    assert not admin.site.is_registered(TOTPDevice)
