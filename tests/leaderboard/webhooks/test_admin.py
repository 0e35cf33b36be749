import pytest
from django.test import Client
from django.utils import timezone

from config.access import logins
from config.admin import pages
from leaderboard.models import Webhook
from leaderboard.webhooks import editing, sending
from seasons.models import AuditEvent
from tests.support.admin_client import AdminClient, words
from tests.support.browser import PASSWORD
from tests.support.client import unique

WEBHOOKS, DELIVERIES = "/admin/leaderboard/webhook/", "/admin/leaderboard/delivery/"


def logged_in(role):
    client = Client()
    client.name = unique(role.lower())
    client.force_login(logins.create(client.name, role, PASSWORD, actor="tests"))
    return client


def trail(client):
    return list(AuditEvent.objects.filter(actor=client.name, action__startswith="webhook").order_by("id"))


@pytest.fixture
def delivery(make_webhook, receiver):
    webhook = make_webhook(f"{receiver.url}?token=hush", name="<b>rewards</b>")
    sent = editing.send_test(webhook, actor="tests", now=timezone.now())
    sending.send_due()
    return sent


def test_an_operator_sets_up_tests_and_deletes_a_webhook_on_the_record(make_webhook, receiver):
    operator, fields = logged_in("Operator"), {"name": "rewards", "events": ["season.finalized"], "active": "on"}
    assert "RANKBOOK_WEBHOOK_NETWORKS" in operator.post(f"{WEBHOOKS}add/", {**fields, "url": "http://10.0.0.1/"}).text
    fields["url"] = f"{receiver.url}?token=hush"
    added = operator.post(f"{WEBHOOKS}add/", fields, follow=True)
    webhook = Webhook.objects.get()
    assert webhook.secret in added.text

    page = f"{WEBHOOKS}{webhook.pk}/"
    confirmation = operator.get(f"{page}secret/").context["form"]
    operator.post(f"{page}secret/", {field.name: field.value() for field in confirmation})
    operator.post(f"{page}change/", {**fields, "name": "prizes"})
    operator.post(f"{page}change/", {"send_test": ""})
    sending.send_due()
    assert Webhook.objects.get().secret != webhook.secret
    assert receiver.calls[0].verified(Webhook.objects.get().secret)["data"] == {"webhook": "prizes"}

    assert "0 pending, 1 delivered, 0 failed" in operator.get(f"{page}delete/").text
    operator.post(f"{page}delete/", {"post": "yes"})
    assert not Webhook.objects.exists()
    actions = [event.action.removeprefix("webhook.") for event in trail(operator)]
    assert actions == ["created", "secret_replaced", "changed", "tested", "deleted"]
    assert not any(secret in str(event.details) for event in trail(operator) for secret in ("whsec_", "hush"))


def test_an_operator_resends_one_or_many_under_the_same_id(delivery, receiver):
    operator = logged_in("Operator")
    assert operator.get(f"{DELIVERIES}{delivery.pk}/resend/").status_code == 405
    operator.post(f"{DELIVERIES}{delivery.pk}/resend/")
    sending.send_due()
    operator.post(DELIVERIES, {"chosen": [delivery.pk]})
    sending.send_due()
    assert [call.id for call in receiver.calls] == [str(delivery.message_id)] * 3
    assert [event.action for event in trail(operator)] == ["webhook.resent"] * 2


def test_support_reads_deliveries_but_never_a_secret_and_changes_nothing(delivery, receiver):
    support, webhook = logged_in("Support"), delivery.webhook
    page = f"{WEBHOOKS}{webhook.pk}/"
    for path in (WEBHOOKS, f"{page}change/", DELIVERIES, f"{DELIVERIES}{delivery.pk}/change/"):
        text = support.get(path).text
        assert "&lt;b&gt;rewards" in text
        assert [shown for shown in ("whsec_", "hush", "<b>rewards", "Resend") if shown in text] == []
    for path in (f"{WEBHOOKS}?secret__startswith=", f"{DELIVERIES}?webhook__secret__startswith="):
        assert support.get(f"{path}w").context["page"] == support.get(f"{path}x").context["page"]
    for path in (f"{WEBHOOKS}add/", f"{page}change/", f"{page}delete/", f"{DELIVERIES}{delivery.pk}/resend/"):
        assert support.post(path, {"post": "yes"}).status_code == 403
    support.post(DELIVERIES, {"chosen": [delivery.pk]})
    sending.send_due()
    assert len(receiver.calls) == 1


def test_deliveries_are_found_by_season_id_event_and_webhook_id(delivery, season):
    support = logged_in("Support")
    season.close()
    sending.send_due()

    def found(**query):
        return [row.event.kind for row in support.get(DELIVERIES, query).context["page"].rows]

    assert found(q=season.id) == ["season.finalized", "season.closing"]
    assert found(q=season.id, event="season.closing") == ["season.closing"]
    assert found(q=delivery.message_id) == ["webhook.test"]
    assert found(state__exact="failed") == []


def test_a_webhook_s_name_is_unique_and_a_stale_form_is_not_saved(delivery, make_webhook, receiver):
    operator, page = AdminClient("Operator"), f"leaderboard/webhook/{delivery.webhook.pk}/change/"
    fields = {"url": receiver.url, "events": ["season.closing"]}
    make_webhook(receiver.url, name="taken")
    assert "already exists" in words(operator.post(page, name="taken", **fields))
    opened = operator.get(page)
    assert "is saved" in words(operator.send(opened, name="first", **fields))
    assert "changed after you opened it" in words(operator.send(opened, name="second", **fields))
    assert Webhook.objects.get(pk=delivery.webhook.pk).name == "first"


def test_every_delivery_that_matches_a_filter_can_be_resent(delivery, make_webhook, receiver, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    for webhook in (delivery.webhook, make_webhook(receiver.url)):
        editing.send_test(webhook, actor="tests", now=timezone.now())
    path = f"leaderboard/delivery/?webhook__id__exact={delivery.webhook.pk}"
    operator = AdminClient("Operator")
    assert "on all pages" in operator.read(path)
    assert "Queued to be sent again: 2." in words(operator.post(path, all_pages="on"))


def test_the_addresses_that_django_gave_to_a_row_lead_to_its_page(delivery):
    support, row = logged_in("Support"), f"{WEBHOOKS}{delivery.webhook.pk}/"
    assert [support.get(path).url for path in (row, f"{row}history/")] == [f"{row}change/"] * 2
    assert support.get("/admin/leaderboard/").url == WEBHOOKS


def test_the_list_says_why_a_webhook_was_switched_off(make_webhook, receiver):
    receiver.usually = 410
    editing.send_test(make_webhook(receiver.url), actor="tests", now=timezone.now())
    sending.send_due()
    assert "HTTP 410. The receiver asked for no more calls" in logged_in("Operator").get(WEBHOOKS).text
