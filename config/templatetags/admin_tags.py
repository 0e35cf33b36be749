"""How the admin's templates show times, numbers, players and users' text. Everything goes through escaping."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst
from django.utils.timesince import timesince

from scores.players.profiles import Card
from seasons import tiers
from seasons.models import Season

register = template.Library()

NOTHING = "–"
TIME = '<time title="{}">{}</time>'
TONES = {
    "good": ("open season", "accepted", "approved", "upheld", "gains", "rises", "passed", "paid", "unban"),
    "success": ("delivered", "checked", "imported"),
    "bad": ("failed", "ban", "banned", "revoke", "revoked", "expired", "loses", "drops", "refusal"),
    "warn": ("closing season", "open", "waiting", "cancelled", "held", "stale", "pending"),
    "brand": ("final season", "set_score", "set_region", "accept_held", "running"),
}
WORDS = {
    "top_100": "Top 100",
    "refusal": "Refused",
    "accept_held": "Accept late result",
    "manual": "Asked for",
    "audit": "Scheduled audit",
}


@register.filter
def words(name: str) -> str:
    return WORDS.get(name) or capfirst(name.replace("_", " "))


@register.simple_tag
def badge(name: str, of: str = "") -> str:
    tone = next((tone for tone, names in TONES.items() if f"{name} {of}".strip() in names), "")
    return format_html('<span class="badge {}">{}</span>', tone, words(name))


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.filter
def num(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else NOTHING


@register.filter
def counted(number: int | str, noun: str) -> str:
    """Give "1 player" or "1,200 players". The number may be a capped count, such as "99+"."""
    shown = number if isinstance(number, str) else num(number)
    return f"{shown or 0} {noun}{'' if shown == '1' else 's'}"


@register.filter
def tier_rule(tier: Mapping[str, Any], order: str) -> str:
    return tiers.conditions(tier, order)


@register.filter
def rate_text(value: object) -> str:
    """Show a rate as a whole number if it is 10 or more, and otherwise to two significant figures."""
    if not isinstance(value, int | float):
        return NOTHING
    return f"{value:,.0f}" if value >= 10 else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".")


@register.filter
def when(moment: datetime | str | None) -> str:
    if not moment:
        return NOTHING
    moment = (datetime.fromisoformat(moment) if isinstance(moment, str) else moment).astimezone(UTC)
    return format_html(TIME, moment.isoformat(), f"{moment:%Y-%m-%d %H:%M:%S}")


@register.filter
def ago(moment: datetime) -> str:
    now = timezone.now()
    early, late = sorted((moment, now))
    seconds = int((late - early).total_seconds())
    span = f"{seconds} s" if seconds < 60 else timesince(early, late, depth=1)
    return format_html(TIME, moment.isoformat(), f"in {span}" if moment > now else f"{span} ago")


@register.filter
def lookup(mapping: Mapping[Any, Any], key: object) -> Any:
    return mapping.get(key)


@register.filter
def link_urls(text: str) -> str:
    """A line that is just a web address becomes a link to it; all else stays text."""
    link = '<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>'
    parts = [format_html(link, line) if re.fullmatch(r"https?://\S+", line) else line for line in text.splitlines()]
    return format_html_join("\n", "{}", ((part,) for part in parts))


@register.filter
def json_text(value: object) -> str:
    """A stored JSON value, as a person would write it."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@register.filter
def detail_pairs(details: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    """Use this instead of `details.items`, which a template would read as a key named `items` if there were one."""
    return [(name, json_text(value)) for name, value in (details or {}).items() if value not in (None, "", [])]


@register.simple_tag
def player_url(season: Season, player_id: str) -> str:
    return f"{reverse('rankbook:player', args=[season.slug])}?{urlencode({'id': player_id})}"


@register.simple_tag(takes_context=True)
def player(context: Mapping[str, Any], season: Season | None, player_id: str) -> str:
    """A link to the player, with their name if the page has `cards`."""
    card: Card | None = context.get("cards", {}).get(player_id)
    shown = format_html('<bdi class="id">{}</bdi>', player_id)
    if card and card.display_name and card.display_name != player_id:
        shown = format_html('<bdi>{}</bdi> <bdi class="id subtle">{}</bdi>', card.display_name, player_id)
    return format_html('<a href="{}">{}</a>', player_url(season, player_id), shown) if season and player_id else shown
