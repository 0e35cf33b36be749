"""The sidebar. Unfold calls `sidebar`, which the settings name."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from config.access.roles import ADMINISTER, READ
from config.admin import pending_work

Item = dict[str, Any]


def sidebar(request: HttpRequest) -> list[Item]:
    if not request.user.has_perm(READ):
        return []
    here = request.resolver_match.url_name if request.resolver_match else ""
    counts = {**pending_work.counts(), "deliveries": pending_work.capped_count(pending_work.failing_deliveries())}

    def item(title: str, icon: str, name: str, *subpages: str) -> Item:
        count = counts.get(name, "")
        badge = {"badge": int(count) if count.isdigit() else count, "badge_variant": "warning"}
        link = {"link": reverse(f"rankbook:{name}"), "active": here in (name, *subpages)}
        return {"title": title, "icon": icon, **link, **badge}

    seasons = ("season", "new_season", "edit_season", "close", "finalize", "rebuild", "verify", "revision", "compare")
    everywhere = ("ban_player", "unban_player", "erase_player")
    everyday = [
        item("Home", "home", "home"),
        item("Seasons", "trophy", "seasons", *seasons),
        item("Players", "person_search", "players", "player", "player_data", *everywhere),
    ]
    decisions = [
        item("Disputes", "gavel", "disputes", "dispute", "new_dispute"),
        item("Approvals", "how_to_reg", "approvals", "approval"),
        item("Held results", "pause_circle", "held"),
    ]
    records = [
        item("Corrections", "edit_note", "corrections", "correct"),
        item("Refusals", "block", "refusals"),
        item("Audit trail", "history", "audit"),
    ]
    setup = [
        item("Series", "event_repeat", "series", "new_series", "edit_series"),
        item("Deliveries", "outbox", "deliveries", "delivery", "dismiss"),
        item("Webhooks", "webhook", "webhooks", "new_webhook", "webhook", "replace_secret", "delete_webhook"),
        item("Imports", "upload_file", "uploads", "new_upload", "upload"),
        *_registered(request),
        item("API keys", "key", "keys", "new_key", "revoke_key"),
        item("Database", "database", "database"),
    ]
    if request.user.has_perm(ADMINISTER):
        setup.append(item("Logins", "group", "logins", "new_login", "edit_login"))
    groups = {"": everyday, "Decide": decisions, "Look back": records, "Set up": setup}
    return [{"title": title, "items": items} for title, items in groups.items()]


def account_links(request: HttpRequest) -> list[Item]:
    """The menu under the login's name. A login that uses single sign-on has no password to look after."""
    if not (request.user.is_authenticated and request.user.has_usable_password()):
        return []
    pages = {"Change password": "change_password", "Second factor": "second_factor"}
    return [{"title": title, "link": reverse(f"rankbook:{name}")} for title, name in pages.items()]


def _registered(request: HttpRequest) -> list[Item]:
    """The models that an installation's own apps have registered with Django's admin."""
    models = (model for app in admin.site.get_app_list(request) for model in app["models"])
    return [{"title": m["name"], "link": m["admin_url"], "icon": "table"} for m in models if m["admin_url"]]
