"""Sends an admin page's form back as a browser would: every control that is not disabled, with its shown value."""

from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.values, self._select, self._textarea = {}, None, None
        self.feed(page.text.rpartition('<div class="rankbook">')[2].partition('<p class="footnote">')[0])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = None if "disabled" in attrs or "__prefix__" in attrs.get("name", "") else attrs.get("name")
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            self._textarea = name
        elif tag == "option" and self._select and "selected" in attrs:
            self.values[self._select] = attrs["value"]
        elif tag == "input" and name and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.values[name] = attrs.get("value", "on" if "checked" in attrs else "")

    def handle_data(self, data):
        if self._textarea:
            self.values[self._textarea], self._textarea = data.removeprefix("\n"), None


def controls(page):
    return _Controls(page).values


def submit(login, page, **typed):
    """A value of None unticks a box."""
    sent = {name: value for name, value in {**controls(page), **typed}.items() if value is not None}
    return login.client.post(page.wsgi_request.get_full_path(), sent, follow=True)
