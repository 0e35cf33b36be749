"""Headless Chromium, and logins for the admin.

    with browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))

Playwright runs an event loop in this thread, so it lives only as long as the block.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from unittest import mock

from playwright.sync_api import expect, sync_playwright

from tests.support.client import unique

PASSWORD = "only for these tests"
PATIENCE = 60_000  # milliseconds
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
expect.set_options(timeout=PATIENCE)


@cache
def _program():
    """The Chromium on PATH, or None for Playwright's own."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=True)
    return found


@contextmanager
def chromium():
    # Django takes Playwright's paused loop for async code, and would refuse every query.
    with mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="true"), sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=_program(), args=OFFLINE)
        try:
            yield running
        finally:
            running.close()


@contextmanager
def tab(running, url, *, tolerate=(), **options):
    """A page with cookies of its own. `options` go to Playwright's `new_context`.

    Leaving fails on a script error, a dialog, a request to another host, or a console error. The console also tells
    of every 4xx and 5xx reply: name those that the test expects in `tolerate`, as in `("status of 403",)`.
    """
    context = running.new_context(**{"base_url": url, "viewport": {"width": 1440, "height": 900}, **options})
    context.set_default_timeout(PATIENCE)
    opened, faults = context.new_page(), []

    def console(message):
        if message.type == "error" and not any(part in message.text for part in tolerate):
            faults.append(f"console: {message.text} ({message.location['url']})")

    def request(sent):
        if not sent.url.startswith((f"{url}/", "data:", "blob:")):
            faults.append(f"request to another host: {sent.url}")

    def dialog(shown):
        faults.append(f"dialog: {shown.message}")
        shown.dismiss()

    opened.on("console", console)
    opened.on("request", request)
    opened.on("dialog", dialog)
    opened.on("pageerror", lambda error: faults.append(f"script: {error}"))
    try:
        yield opened
    finally:
        context.close()
    assert not faults, faults


@contextmanager
def page(url, **options):
    """One tab in a browser of its own."""
    with chromium() as running, tab(running, url, **options) as opened:
        yield opened


def add_login(service, role, name=None):
    """A new login to a running stack, with the role Support or Operator. Gives its name."""
    name = name or unique(role.lower())
    service.run("create_login", name, "--role", role.lower(), "--password-stdin", input=PASSWORD, check=True)
    return name


def log_in(opened, name, password=PASSWORD):
    opened.goto("/admin/login/?next=/admin/")
    opened.fill("[name=username]", name)
    opened.fill("[name=password]", password)
    opened.get_by_role("button", name="Log in").click()
    opened.wait_for_url(lambda address: address.endswith("/admin/") and "login" not in address)
