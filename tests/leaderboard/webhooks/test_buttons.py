"""Each button on a webhook's page does what it says, and nothing else."""

from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.models import Webhook
from leaderboard.webhooks import editing, sending
from tests.support.admin_client import AdminClient, words


@pytest.fixture
def operator(stores):
    return AdminClient("Operator")


def path(webhook, page="change"):
    return f"leaderboard/webhook/{webhook.pk}/{page}/"


def fields(webhook, **changes):
    return {"name": webhook.name, "url": webhook.url, "events": webhook.events, "active": "on", **changes}


def stored(webhook):
    return Webhook.objects.get(pk=webhook.pk)


@pytest.mark.parametrize("button", ["send_test", "replace_secret"])
def test_a_button_on_an_older_page_reverts_no_edit(webhook, operator, button):
    older = operator.get(path(webhook))
    operator.send(older, **fields(webhook, name="renamed"))
    words(operator.send(older, **fields(webhook), **{button: ""}))
    assert (stored(webhook).name, stored(webhook).secret) == ("renamed", webhook.secret)
    assert webhook.deliveries.count() == (button == "send_test")


def test_a_test_event_for_an_inactive_webhook_is_said_to_wait_and_does(make_webhook, receiver, operator):
    webhook = make_webhook(receiver.url, active=False)
    said = words(operator.post(path(webhook), send_test=""))
    assert "is not sent yet" in said and "on its way" not in said
    sending.send_due()
    assert receiver.calls == []
    operator.send(operator.get(path(webhook)), **fields(webhook))
    sending.send_due()
    assert len(receiver.calls) == 1


def test_saving_an_untouched_form_says_so(webhook, operator):
    assert "Nothing was changed." in words(operator.send(operator.get(path(webhook)), **fields(webhook)))


def test_a_form_opened_before_a_410_does_not_switch_the_webhook_back_on(webhook, operator):
    opened = operator.get(path(webhook))
    editing.switch_off_gone(webhook)
    again = operator.send(opened, **fields(webhook, name="typed"))
    assert (stored(webhook).name, stored(webhook).active) == (webhook.name, False)
    assert "Switched off" in words(again) and 'value="typed"' in again.text


def test_a_second_click_replaces_nothing(webhook, operator):
    asked = operator.get(path(webhook, "secret"))
    assert "is replaced" in words(operator.send(asked))
    new = stored(webhook).secret
    second = operator.send(asked)
    assert "(was never)" in words(second) and "already replaced" in words(second) and "whsec_" not in second.text
    assert stored(webhook).secret == new != webhook.secret


def test_every_secret_that_the_receiver_may_hold_goes_on_signing_up_to_a_bound(webhook, operator, receiver):
    secrets = [webhook.secret]
    for _ in range(editing.MAX_OLD_SECRETS):
        operator.send(operator.get(path(webhook, "secret")))
        secrets.append(stored(webhook).secret)
    assert "5 old secrets still sign" in words(operator.post(path(webhook, "secret")), 409)
    operator.post(path(webhook), send_test="")
    sending.send_due()
    assert len(set(secrets)) == 6
    assert all(receiver.calls[0].verified(secret) for secret in secrets)

    tomorrow = timezone.now() + timedelta(days=1)
    editing.replace_secret(webhook, actor="tests", now=tomorrow)
    assert webhook.old_secrets(tomorrow) == secrets[-1:]


def test_a_webhook_is_not_deleted_with_an_event_that_its_confirmation_did_not_show(webhook, operator):
    asked = operator.get(path(webhook, "delete"))
    editing.send_test(webhook, actor="tests", now=timezone.now())
    again = operator.send(asked)
    assert "Undelivered events: now 1 (was 0)." in words(again)
    assert "is deleted" in words(operator.send(again))
