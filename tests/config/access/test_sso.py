import html
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
import time
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone
from joserfc import jwt
from joserfc.jwk import ECKey
from werkzeug import Response

from config.access import logins, roles
from config.access.sso import provider as calls
from config.settings import sso as sso_settings
from scores.corrections import approvals
from scores.models import Approval
from seasons.common.errors import Problem
from seasons.models import AuditEvent
from tests.support import provider as providers
from tests.support.admin_client import AdminClient, words
from tests.support.browser import PASSWORD
from tests.support.client import unique


@pytest.fixture(scope="module")
def running():
    with providers.running() as provider:
        yield provider


@pytest.fixture
def provider(running, stores, settings):
    for name, value in running.settings.items():
        setattr(settings, name, value)
    settings.RANKBOOK_OIDC_ROLES = providers.ROLES
    yield running
    running.replies.clear()
    calls._paused_until.clear()


class Person:
    def __init__(self, provider, email=None):
        self.provider, self.subject, self.email = provider, unique(), email or f"{unique()}@example.com"
        self.client = Client(SERVER_NAME="localhost")

    def leave(self, **query):
        return self.client.get("/admin/sso/", query).url

    def sign_on(self, groups, *, query=None, **claims):
        self.provider.set_claims(self.subject, **{"email": self.email, "groups": groups, **claims})
        return self.client.get(self.provider.answer(self.leave(**query or {}), sub=self.subject))

    @property
    def user(self):
        return User.objects.filter(provider_account__subject=self.subject).first()

    def opens(self, path=""):
        return self.client.get(f"/admin/{path}").status_code


@pytest.fixture
def person(provider):
    return Person(provider)


def refusal(reply, status=403):
    assert reply.status_code == status, reply.text[-2000:]
    assert "Single sign-on failed" in reply.text
    return html.unescape(reply.text)


def json_reply(body):
    return Response(json.dumps(body), content_type="application/json")


def test_it_is_off_unless_configured(stores):
    assert "single sign-on" not in Client().get("/admin/login/").text
    assert [Client().get(path).status_code for path in ("/admin/sso/", "/admin/sso/callback/")] == [404, 404]


def test_the_highest_mapped_role_is_taken_at_every_sign_on(person):
    assert person.sign_on(["helpdesk", "leads", "other"]).url == "/admin/"
    assert person.opens("logins/") == 200
    person.sign_on("live-ops")
    assert (person.opens("logins/"), person.opens("seasons/new/")) == (403, 200)
    person.sign_on(["helpdesk"])
    assert (person.opens("seasons/new/"), person.opens()) == (403, 200)
    changes = AuditEvent.objects.filter(action="login.role_mapped", details__name=person.email).order_by("id")
    assert [event.details["role"] for event in changes] == ["Operator", "Support"]


@pytest.mark.parametrize("groups", [[], None, ["Administrator"], "leads-emeriti", {"leads": 1}, [["leads"]], True])
def test_nobody_without_a_mapped_role_gets_in_or_gets_a_login(person, groups):
    assert "no role" in refusal(person.sign_on(groups))
    assert person.opens() == 302 and person.user is None


def test_a_role_that_is_taken_away_leaves_open_sessions_too(person):
    person.sign_on(["leads"])
    earlier, person.client = person.client, Client(SERVER_NAME="localhost")
    assert "no role" in refusal(person.sign_on([]))
    assert (person.opens(), earlier.get("/admin/").status_code) == (302, 403)


@pytest.mark.parametrize(
    ("claim", "claims"),
    [("realm.roles", {"realm": {"roles": ["live-ops"]}}), ("https://a.example/r", {"https://a.example/r": "live-ops"})],
)
def test_the_claim_may_be_a_path_or_a_url(person, settings, claim, claims):
    settings.RANKBOOK_OIDC_ROLE_CLAIM = claim
    person.sign_on(["leads"], **claims)
    assert roles.role_of(person.user) == "Operator"


def test_an_account_never_takes_over_another_login(provider, person):
    holder = logins.create(f"{unique()}@example.com", "Support", PASSWORD, actor="tests")
    person.sign_on(["helpdesk"])
    for name in (holder.username, holder.username.upper(), person.email, "Rankbook"):
        other = Person(provider, name)
        assert "belongs to another login" in refusal(other.sign_on(["leads"]))
        assert other.opens() == 302 and other.user is None
    holder = User.objects.get(pk=holder.pk)
    assert holder.check_password(PASSWORD) and roles.role_of(holder) == "Support"


@pytest.mark.parametrize("claims", [{"email": None}, {"email": 7}, {"email": "x" * 151}, {"email_verified": False}])
def test_a_login_needs_a_usable_name(person, claims):
    refusal(person.sign_on(["leads"], **claims))
    assert person.user is None


def test_a_name_keeps_only_the_characters_of_a_login(person):
    person.sign_on(["leads"], email=f"o'<b>\x00{person.email}")
    assert person.user.username == f"o__b__{person.email}"


def test_a_new_address_is_the_same_person_to_the_audit_trail_and_the_second_approver(person):
    person.sign_on(["live-ops"])
    person.sign_on(["live-ops"], email=f"new-{person.email}")
    name = person.client.get("/admin/").wsgi_request.user.username
    with pytest.raises(Problem, match="another operator"):
        approvals.check_not_own(Approval(requested_by=person.email), name)
    trail = AuditEvent.objects.filter(actor=person.email, action="login.signed_on")
    assert [event.details["subject"] for event in trail] == [person.subject] * 2


def test_a_login_that_is_switched_off_stays_off(provider, person):
    person.sign_on(["live-ops"])
    administrator, path = AdminClient("Administrator"), f"logins/{person.user.pk}/"
    assert "is saved" in words(administrator.send(administrator.get(path)))
    assert person.opens() == 302
    assert "switched off" in refusal(person.sign_on(["leads"]))
    administrator.post(path, release="on")
    assert "switched off" in refusal(Person(provider, person.email).sign_on(["leads"]))
    assert not User.objects.get(username=person.email).is_active


def test_an_administrator_cannot_give_it_a_password_or_a_role(person):
    person.sign_on(["helpdesk"])
    administrator, path = AdminClient("Administrator"), f"logins/{person.user.pk}/"
    assert f"{person.email} Support Single sign-on" in administrator.read("logins/")
    assert person.subject in administrator.read(path)
    assert "Nothing was changed" in words(administrator.post(path, active="on", role="Operator", password=PASSWORD))
    with pytest.raises(Problem, match="has no password"):
        logins.edit(person.user, role="Operator", active=True, password=PASSWORD, actor="tests")
    assert person.opens("second_factor/") == 409


def test_a_released_login_goes_to_the_persons_new_account(provider, person):
    person.sign_on(["leads"])
    user = person.user
    assert "your own login" in person.client.post(f"/admin/logins/{user.pk}/", {"active": "on", "release": "on"}).text
    AdminClient("Administrator").post(f"logins/{user.pk}/", active="on", release="on")
    assert person.opens() == 302
    moved = Person(provider, person.email)
    moved.sign_on(["helpdesk"])
    assert (moved.user, roles.role_of(moved.user)) == (user, "Support")
    assert "belongs to another login" in refusal(person.sign_on(["leads"]))


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/admin/audit/?a=b", "/admin/audit/?a=b"), ("//other.invalid/", "/admin/"), ("/" + "a" * 2000, "/admin/")],
    ids=["a page", "another site", "too long"],
)
def test_it_returns_only_to_a_page_of_this_site(person, wanted, reached):
    assert person.sign_on(["leads"], query={"next": wanted}).url == reached


def test_a_visitor_stores_nothing_and_a_session_ends_at_a_fixed_time(person):
    before = Session.objects.count()
    assert "code_challenge_method=S256" in person.leave()
    assert Session.objects.count() == before
    person.sign_on(["leads"])
    later = timezone.now() + timedelta(hours=7)
    assert 0 < person.client.session.get_expiry_age(modification=later) <= 3600


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, person):
    provider.set_claims(person.subject, email=person.email, groups=["leads"])
    back, other = provider.answer(person.leave(), sub=person.subject), Person(provider)
    assert "Start again" in refusal(other.client.get(back), 400)
    other.leave()
    assert "Start again" in refusal(other.client.get(back), 400)
    assert [person.client.get(back).status_code for _ in range(2)] == [302, 400]


def test_declining_at_the_provider_gives_a_clear_page(provider, person):
    state = parse_qs(urlsplit(person.leave()).query)["state"][0]
    reply = person.client.get("/admin/sso/callback/", {"state": state, "error": "access_denied"})
    assert "did not sign you on" in refusal(reply)


def sign_on_with_token(person, *, key=None, **changes):
    """The provider sends an ID token that the test has written."""
    provider, published = person.provider, ECKey.generate_key(auto_kid=True)
    metadata = provider.http.get("/.well-known/openid-configuration").json()
    address, now = person.leave(), int(time.time())
    claims = {"iss": metadata["issuer"], "aud": "rankbook", "sub": person.subject, "iat": now, "exp": now + 600}
    claims |= {"nonce": parse_qs(urlsplit(address).query)["nonce"][0], "email": person.email, "groups": ["leads"]}
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    token = jwt.encode({"alg": "ES256", "kid": published.kid}, claims, key or published)
    provider.replies |= {
        "/.well-known/openid-configuration": json_reply(
            metadata | {"id_token_signing_alg_values_supported": ["ES256"]}
        ),
        "/jwks": json_reply({"keys": [published.as_dict(private=False)]}),
        "/oauth2/token": json_reply({"access_token": "a", "token_type": "Bearer", "id_token": token}),
        "/userinfo": json_reply({"sub": person.subject, "groups": ["helpdesk"]}),
    }
    return person.client.get(provider.answer(address, sub=person.subject))


@pytest.mark.parametrize(("changes", "role"), [({}, "Administrator"), ({"groups": None}, "Support")])
def test_the_user_info_gives_only_what_the_id_token_lacks(person, changes, role):
    sign_on_with_token(person, **changes)
    assert roles.role_of(person.user) == role


@pytest.mark.parametrize(
    "changes",
    [
        {"aud": "another client"},
        {"iss": "another issuer"},
        {"nonce": "another"},
        {"exp": 1},
        {"sub": ""},
        {"sub": "not the user info's", "groups": None},
        {"key": ECKey.generate_key()},
    ],
    ids="-".join,
)
def test_an_id_token_that_is_not_for_this_sign_on_is_refused(person, changes):
    assert "could not accept" in refusal(sign_on_with_token(person, **changes), 502)
    assert person.opens() == 302


@pytest.mark.parametrize("path", ["/oauth2/token", "/jwks"])
@pytest.mark.parametrize("broken", [Response("<html>", 500), json_reply([]), json_reply({})], ids=["500", "[]", "{}"])
def test_a_broken_reply_gives_a_clear_page(provider, person, path, broken):
    provider.replies[path] = broken
    assert "could not accept" in refusal(person.sign_on(["leads"]), 502)


def test_a_provider_that_is_down_gives_a_clear_page_and_passwords_still_work(provider, person, settings):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.RANKBOOK_OIDC_ISSUER = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert "does not answer" in refusal(person.client.get("/admin/sso/"), 503)
    assert Client().post("/admin/login/", {"username": AdminClient("Support").name, "password": PASSWORD}).url


def test_a_reply_that_never_ends_is_given_up_and_the_next_visitor_does_not_wait(provider, person, settings):
    settings.RANKBOOK_OIDC_TIMEOUT_SECONDS, done = 0.3, threading.Event()

    def trickle():
        while not done.wait(0.05):
            yield b" "

    provider.replies["/.well-known/openid-configuration"] = Response(trickle())
    try:
        assert "does not answer" in refusal(person.client.get("/admin/sso/"), 503)
    finally:
        done.set()
    provider.replies.clear()
    settings.RANKBOOK_OIDC_TIMEOUT_SECONDS = 60
    assert person.opens("sso/") == 503
    calls._paused_until.clear()
    assert person.opens("sso/") == 302


GOOD = {"ISSUER": "https://id.invalid", "CLIENT_ID": "a", "CLIENT_SECRET": "b", "ROLES": '{"x": "Operator"}'}


@pytest.mark.parametrize(
    ("name", "value"),
    [("ISSUER", "http://id.invalid"), ("CLIENT_SECRET", ""), *(("ROLES", v) for v in ("", "[]", '{"x": "boss"}'))],
)
def test_a_bad_setting_is_named_at_the_start(monkeypatch, name, value):
    for key, text in (GOOD | {name: value}).items():
        monkeypatch.setenv(f"RANKBOOK_OIDC_{key}", text)
    with pytest.raises(ImproperlyConfigured, match=f"RANKBOOK_OIDC_{name}"):
        runpy.run_path(sso_settings.__file__)


def test_a_process_starts_without_the_libraries():
    program = "import sys, config.wsgi, config.urls; print(*{'authlib', 'joserfc', 'segno'} & set(sys.modules))"
    env = os.environ | {f"RANKBOOK_OIDC_{key}": text for key, text in GOOD.items()}
    assert subprocess.check_output([sys.executable, "-c", program], env=env, text=True).split() == []
