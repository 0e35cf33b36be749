"""Single sign-on and the second factor, in a browser, against real processes and a real provider."""

import json
from base64 import b32decode

from django_otp.oath import totp
from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support import provider as providers
from tests.support.live import Service


def sign_on(page, subject):
    page.get_by_role("link", name="Use single sign-on").click()
    page.fill("input[name=sub]", subject)
    page.get_by_role("button", name="Authorize").click()


def test_one_person_signs_on_through_the_provider_and_another_adds_a_second_factor(postgres_server):
    with providers.running() as provider, servers.redis() as redis:
        provider.set_claims("1", email="visitor@example.com", groups=["sales"])
        provider.set_claims("2", email="lead@example.com", groups=["leads"])
        env = {name: str(value) for name, value in provider.settings.items()}
        env["RANKBOOK_OIDC_ROLES"] = json.dumps(providers.ROLES)
        with (
            Service(postgres_server.create_database("sign_on"), redis.url, env, only=["web"]) as service,
            browser.chromium() as chromium,
        ):
            page = chromium.new_page(base_url=service.url)
            page.set_default_timeout(browser.PATIENCE)
            page.route("https://**", lambda route: route.abort())  # The provider's page links to a style sheet.
            page.goto("/admin/logins/")
            sign_on(page, "1")
            expect(page.get_by_role("alert")).to_contain_text("no role")
            page.goto("/admin/logins/")
            sign_on(page, "2")
            expect(page.get_by_role("row", name="lead@example.com")).to_contain_text("Administrator Single sign-on")

            with browser.tab(chromium, service.url) as page:
                name = browser.add_login(service, "Operator")
                browser.log_in(page, name)
                page.get_by_text(name).first.click()
                page.get_by_role("link", name="Second factor").click()
                key = b32decode(page.inner_text("#key"))
                page.get_by_label("Code from the app").fill(f"{totp(key):06}")
                page.get_by_label("Your password").fill(browser.PASSWORD)
                page.get_by_role("button", name="Turn it on").click()
                page.wait_for_url("**/admin/")
                page.context.clear_cookies()
                page.goto("/admin/")
                page.fill("[name=username]", name)
                page.fill("[name=password]", browser.PASSWORD)
                page.get_by_label("Code").fill(f"{totp(key, drift=1):06}")
                page.get_by_role("button", name="Log in").click()
                page.wait_for_url(f"{service.url}/admin/")
