"""Shows a score in a template as its board's rules say."""

from django import template

from seasons.boards import BoardRules

register = template.Library()


@register.filter
def score_text(score: int, rules: BoardRules) -> str:
    return rules.text(score)
