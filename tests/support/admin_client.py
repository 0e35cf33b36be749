"""The admin as a browser sends to it, in this process."""

import html
import re
import uuid

from django.test import Client
from django.utils.html import strip_tags

from config.access import logins
from tests.support.browser import PASSWORD
from tests.support.client import unique


class AdminClient:
    def __init__(self, role):
        self.user = logins.create(unique(role.lower()), role, PASSWORD, actor="tests")
        self.name = self.user.username
        self.client = Client()
        self.client.force_login(self.user)

    def get(self, path, **query):
        return self.client.get(f"/admin/{path}", query or None, follow=True)

    def post(self, path, **fields):
        return self.client.post(f"/admin/{path}", {"token": uuid.uuid4().hex, **fields}, follow=True)

    def read(self, path, **query):
        return words(self.get(path, **query))

    def preview(self, season, kind, players, **fields):
        return self.post(f"season/{season.id}/correct/", kind=kind, players=players, **{"reason": "A test.", **fields})

    def confirm(self, preview):
        """Send the preview's own hidden fields back, as its button does."""
        return self.send(preview, confirm="yes")

    def send(self, opened, **fields):
        """Submit a page that was opened earlier, with its hidden fields."""
        found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', opened.text)
        hidden = {name: html.unescape(value) for name, value in found}
        return self.client.post(opened.wsgi_request.get_full_path(), {**hidden, **fields}, follow=True)


def words(reply, status=200):
    """The text of the page's own part, on one line."""
    assert reply.status_code == status, reply.text[-3000:]
    own = reply.text.rpartition('<div class="rankbook">')[2].partition('<p class="footnote">')[0]
    return " ".join(html.unescape(strip_tags(re.sub(r"<(td|th|dd|dt|b|li|p)\b", r" \g<0>", own))).split())
