"""The sidebar. A registered model admin joins it by itself, under its `icon` if it has one."""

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

    def item(title: str, icon: str, name: str, *also: str, badge: str = "") -> Item:
        look = {"title": title, "icon": icon, "badge": int(badge) if badge.isdigit() else badge}
        return {
            **look,
            "badge_variant": "warning",
            "link": reverse(f"rankbook:{name}"),
            "active": here in (name, *also),
        }

    seasons = ("season", "new_season", "edit_season", "close", "finalize", "rebuild", "verify", "revision", "compare")
    everyday = [
        item("Home", "home", "home"),
        item("Seasons", "trophy", "seasons", *seasons),
        item("Players", "person_search", "players", "player"),
    ]
    decisions = [
        item(
            "Disputes", "gavel", "disputes", "dispute", "new_dispute", badge=pending_work.tally(pending_work.disputes())
        ),
        item("Approvals", "how_to_reg", "approvals", "approval", badge=pending_work.tally(pending_work.approvals())),
        item("Held results", "pause_circle", "held", badge=pending_work.tally(pending_work.held())),
    ]
    records = [
        item("Corrections", "edit_note", "corrections", "correct"),
        item("Refusals", "block", "refusals"),
        item("Audit trail", "history", "audit"),
    ]
    setup = [
        item("Series", "event_repeat", "series", "new_series", "edit_series"),
        *_registered(request),
        item("API keys", "key", "keys", "new_key", "revoke_key"),
    ]
    if request.user.has_perm(ADMINISTER):
        setup.append(item("Logins", "group", "logins", "new_login", "edit_login"))
    groups = {"": everyday, "Decide": decisions, "Look back": records, "Set up": setup}
    return [{"title": title, "items": items} for title, items in groups.items()]


def _registered(request: HttpRequest) -> list[Item]:
    return [
        {
            "title": model["name"],
            "link": model["admin_url"],
            "icon": getattr(admin.site.get_model_admin(model["model"]), "icon", "table"),
        }
        for app in admin.site.get_app_list(request)
        for model in app["models"]
        if model["admin_url"]
    ]
