"""Webhooks under the real beat and workers."""

import pytest
from playwright.sync_api import expect

from config.local.ports import LOOPBACK
from seasons.audit import EVENT_KINDS
from tests.support import browser, servers
from tests.support.client import unique
from tests.support.live import Service
from tests.support.receiver import Receiver
from tests.support.stack import wait_for

pytestmark = pytest.mark.faults

SETTINGS = {"RANKBOOK_WEBHOOK_NETWORKS": f"10.9.0.0/16, {LOOPBACK}", "RANKBOOK_WEBHOOK_TIMEOUT_SECONDS": "3"}


@pytest.fixture
def redis():
    with servers.redis() as server:
        yield server


@pytest.fixture
def service(postgres_server, redis):
    with Service(postgres_server.create_database(unique()), redis.url, SETTINGS) as running:
        yield running


def add_webhooks(service, *urls):
    """Gives their secrets."""
    script = f"for n, url in enumerate({urls!r}): print(Webhook.objects.create(name=n, url=url).secret)"
    return service.run("shell", "-c", script, check=True).stdout.split()[-len(urls) :]


def test_a_receiver_that_fails_hangs_and_recovers_gets_every_event_while_others_never_answer(service):
    with Receiver(500, "hang", "drip", 302, "garbage") as receiver, Receiver(usually="hang") as dead:
        secret, *_ = add_webhooks(service, receiver.url, *[dead.url] * 5)
        season = service.make_season()
        season.fill({"mia": 30, "zed": 20})
        season.close()
        season.correct("ban", "mia")
        wait_for(lambda: len(receiver.accepted) >= 4)

        events = {call.id: call.verified(secret) for call in receiver.accepted}
        assert sorted(event["type"] for event in events.values()) == sorted(EVENT_KINDS)
        assert all(call.verified(secret) == events[call.id] for call in receiver.calls)
        assert (receiver.script, len(season.finals())) == ([], 2)


def test_an_event_survives_the_death_of_its_worker_and_of_redis_in_mid_call(service, redis):
    with Receiver(usually="hang") as receiver:
        (secret,) = add_webhooks(service, receiver.url)
        service.make_season().correct("ban", "mia")
        wait_for(lambda: receiver.calls)
        service.kill("jobs")
        redis.kill()
        receiver.usually = 200
        redis.start()
        service.start("jobs")

        (call,) = wait_for(lambda: receiver.accepted)
        assert (call.id, call.verified(secret)["type"]) == (receiver.calls[0].id, "correction.applied")


def test_an_operator_adds_a_webhook_and_resends_an_event_in_the_browser(service):
    with Receiver() as receiver, browser.page(service.url) as page:
        browser.log_in(page, browser.add_login(service, "Operator"))
        page.goto("/admin/leaderboard/webhook/add/")
        page.fill("[name=name]", "rewards")
        page.fill("[name=url]", receiver.url)
        page.get_by_role("button", name="Save", exact=True).click()
        secret = page.get_by_text("whsec_").inner_text()
        service.make_season().close()
        wait_for(lambda: len(receiver.calls) == 2)

        page.get_by_role("link", name="0 failed").click()
        page.get_by_role("row", name="season.finalized").get_by_role("button", name="Resend").click()
        expect(page.get_by_text("Queued to be sent again: 1.")).to_be_visible()
        wait_for(lambda: len(receiver.calls) == 3)
        page.get_by_role("button", name="Resend").click()
        wait_for(lambda: len(receiver.calls) == 4)
        kinds = [call.verified(secret)["type"] for call in receiver.calls]
        assert kinds == ["season.closing", *["season.finalized"] * 3]
