"""The sidebar. A registered model admin joins it by itself, under its `icon` if it has one."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    return [{"title": "Set up", "items": _registered(request)}]


def _registered(request: HttpRequest) -> list[dict[str, Any]]:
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
