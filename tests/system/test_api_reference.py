"""A newcomer follows the introduction of /docs/ in a browser."""

import json
import re

from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support.client import unique
from tests.support.live import Service
from tests.support.stack import wait_for


def open_first_request(page, section, summary):
    request = page.locator(f".opblock-tag-section:has([data-tag={section}]) .opblock").first
    request.get_by_text(summary, exact=True).click()
    request.get_by_role("button", name="Try it out").click()
    return request


def execute(page, request):
    with page.expect_response(re.compile("/v1/")) as sent:
        request.get_by_role("button", name="Execute").click()
    return sent.value.status, json.loads(sent.value.text())


def test_the_first_steps_work_as_written_with_a_key_that_survives_a_reload(postgres_server):
    with (
        servers.redis() as redis,
        Service(postgres_server.create_database(unique()), redis.url) as service,
        browser.page(service.url) as page,
    ):
        page.goto("/docs/")
        steps = page.locator(".info ol li")
        _, *command = steps.first.locator("code").inner_text().split()
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(service.run(*command, check=True).stdout.strip())
        page.locator(".modal-ux button.authorize").click()
        page.reload()

        expect(steps).to_have_count(4)
        named = [(step.locator("em").inner_text(), step.locator("strong").inner_text()) for step in steps.all()[1:]]
        sections = [tag.get_attribute("data-tag") for tag in page.locator(".opblock-tag").all()]
        assert sections[:3] == [section for section, _ in named]
        assert execute(page, open_first_request(page, *named[0]))[0] == 201
        assert execute(page, open_first_request(page, *named[1]))[1]["outcome"] == "accepted"
        rank = open_first_request(page, *named[2])
        wait_for(lambda: execute(page, rank)[1]["rank"] == 1)

        links = [
            page.get_by_role("link", name=name, exact=True).get_attribute("href") for name in ("public boards", "admin")
        ]
        assert [page.goto(link).status for link in links] == [200, 200]
