"""How the admin's templates show times, numbers, players and users' text. Everything goes through escaping."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst
from django.utils.timesince import timesince

from scores.corrections.parsing import CorrectionRequest
from scores.models import Correction
from scores.models.corrections import PLAYER_WIDE
from scores.players.profiles import Card
from seasons import tiers
from seasons.boards import MAIN, BoardRules
from seasons.models import Season

register = template.Library()

NOTHING = "–"
TIME = '<time title="{}">{}</time>'
TONES = {
    "good": ("open season", "accepted", "approved", "upheld", "gains", "rises", "passed", "paid", "unban", "up"),
    "success": ("delivered", "checked", "imported", "answers"),
    "bad": (
        *("failed", "ban", "banned", "erase", "revoke", "revoked", "expired", "loses", "drops", "refusal", "down"),
        "no_answer",
    ),
    "warn": ("closing season", "open", "waiting", "cancelled", "held", "stale", "pending", "choosing"),
    "brand": ("final season", "set_score", "set_region", "set_division", "accept_held", "running"),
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
def move_badge(move: object) -> str:
    """A player without a rank on a league's board has no move."""
    return badge(move) if move and isinstance(move, str) else NOTHING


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
def tier_rule(tier: Mapping[str, Any], order: BoardRules | str) -> str:
    rules = BoardRules(order=order) if isinstance(order, str) else order
    return tiers.conditions(tier, rules.order, rules.text)


def _rules(season: Season | None, board_id: str | None) -> BoardRules:
    """A refused result may name no season, or a board that does not exist."""
    return (season.board_rules.find(board_id or MAIN) if season else None) or BoardRules()


def tiebreaker_texts(rules: BoardRules, given: list[int] | dict[str, int] | None) -> list[str]:
    named = rules.named(given) if isinstance(given, list) else given
    order = [column.name for column in rules.tiebreakers]
    return [f"{name} {named[name]:,}" for name in order if name in named] if named else []


@register.simple_tag
def score(season: Season | None, board_id: str | None, value: object, tiebreakers: Any = None) -> str:
    """A score in its board's format, with its tie-breakers under it."""
    if not isinstance(value, int):
        return NOTHING
    rules = _rules(season, board_id)
    if columns := tiebreaker_texts(rules, tiebreakers):
        return format_html('{} <small class="tiebreakers">{}</small>', rules.text(value), ", ".join(columns))
    return rules.text(value)


@register.filter
def rule_label(rules: BoardRules, name: str) -> str:
    """A board's order, policy or rule for ties, in the words of the forms."""
    return str(getattr(Season(**{name: getattr(rules, name)}), f"get_{name}_display")())


@register.filter
def scoring(rules: BoardRules) -> str:
    """Such as "Best result, lower wins, then lap (lower wins)"."""
    columns = (f"then {t.name} ({rule_label(BoardRules(order=t.order), 'order').lower()})" for t in rules.tiebreakers)
    return ", ".join([rule_label(rules, "policy"), rule_label(rules, "order").lower(), *columns])


@register.filter
def season_of(correction: Correction, known: Season | None) -> Season:
    """A page about one season knows it, and so needs no query for each row."""
    return known or correction.season


@register.filter
def player_wide(correction: Correction | CorrectionRequest) -> bool:
    return correction.kind in PLAYER_WIDE


@register.filter
def with_scores(details: Mapping[str, Any] | None, season: Season | None) -> dict[str, Any]:
    """A correction's parameters or audit details, with scores and tie-breakers as their board shows them."""
    shown = dict(details or {})
    rules = _rules(season, shown.get("board_id"))
    for name in ("score", "old_score", "new_score"):
        if rules.is_formatted and isinstance(shown.get(name), int):
            shown[name] = rules.text(shown[name])
    if isinstance(shown.get("tiebreakers"), dict):
        shown["tiebreakers"] = tiebreaker_texts(rules, shown["tiebreakers"])
    return shown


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
def player_url(season: Season, player_id: str, board_id: str | None = None) -> str:
    return reverse("rankbook:player", args=[season.slug], query={"id": player_id, **_board_query(season, board_id)})


def _board_query(season: Season, board_id: str | None) -> dict[str, str]:
    return (
        {"board_id": board_id} if board_id and season.boards is not None and season.board_rules.find(board_id) else {}
    )


@register.simple_tag
def board_url(season: Season, board_id: str | None) -> str:
    return reverse("rankbook:season", args=[season.slug], query=_board_query(season, board_id))


@register.simple_tag
def on_board(season: Season | None, board_id: str) -> str:
    """Names a board, unless it is the only one of its season."""
    if board_id == MAIN and (not season or season.boards is None):
        return ""
    return format_html(' <span class="subtle">on <bdi class="id">{}</bdi></span>', board_id)


@register.simple_tag(takes_context=True)
def player(context: Mapping[str, Any], season: Season | None, player_id: str, board_id: str | None = None) -> str:
    """A link to the player, with their name if the page has `cards`."""
    card: Card | None = context.get("cards", {}).get(player_id)
    shown = format_html('<bdi class="id">{}</bdi>', player_id)
    if card and card.display_name and card.display_name != player_id:
        shown = format_html('<bdi>{}</bdi> <bdi class="id subtle">{}</bdi>', card.display_name, player_id)
    if not (season and player_id):
        return shown
    return format_html('<a href="{}">{}</a>', player_url(season, player_id, board_id), shown)
